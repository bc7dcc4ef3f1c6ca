"""From a published model to the bundle that Sontra stores and runs."""

import hashlib

import msgspec

from sontra.errors import BadInput
from sontra.meaning.bundle import Bundle
from sontra.meaning.checkpoint import files_of, read_checkpoint
from sontra.meaning.graph import RECIPE, build_graph, in_bytes


def convert(model: str) -> tuple[Bundle, str]:
    """With a digest of all that decides its vectors, which does not depend on the libraries' releases."""
    try:
        shape, usage, tokenizer, weights = read_checkpoint(model, files_of(model))
        rows, scales = in_bytes(weights["embeddings.word_embeddings.weight"])
        graph = build_graph(weights, shape)
    except KeyError as error:
        raise BadInput(f"{model} lacks {error}, so it is not the encoder that its config.json describes") from None
    digest = hashlib.sha256(msgspec.msgpack.encode((RECIPE, shape, usage, tokenizer)))
    for name in sorted(weights):
        digest.update(weights[name].data)
    return Bundle(usage, tokenizer, rows.data.cast("B"), scales.data.cast("B"), graph), digest.hexdigest()
