"""A prepared model as it is stored: one object, named by its checksum, with all that running it needs."""

import hashlib
from typing import Literal

import msgspec
from msgspec import Struct

from sontra.errors import Damaged

PREFIX = "models/"
Pooling = Literal["mean", "cls", "max"]


class Usage(Struct, frozen=True):
    """How the model's makers say that it is run."""

    pooling: Pooling
    most_tokens: int
    lower_case: bool
    query_prompt: str
    passage_prompt: str


class Bundle(Struct, frozen=True):
    usage: Usage
    tokenizer: str
    """As tokenizer.json has it."""
    tokens: memoryview
    """A row of signed bytes for each token. It is most of the model, so it stays out of the graph and is not copied."""
    token_scales: memoryview
    """A float32 for each row."""
    graph: bytes
    """In ONNX: from the rows of a text's tokens to their last hidden states."""


def write_bundle(bundle: Bundle) -> tuple[str, bytes]:
    """Its object's name and content."""
    data = msgspec.msgpack.encode(bundle)
    return _name_of(data), data


def read_bundle(name: str, data: bytes) -> Bundle:
    check_bundle(name, data)
    return msgspec.msgpack.decode(data, type=Bundle)


def check_bundle(name: str, data: bytes) -> None:
    if _name_of(data) != name:
        raise Damaged(name, "it fails its checksum")


def _name_of(data: bytes) -> str:
    return PREFIX + hashlib.sha256(data).hexdigest()[:32]
