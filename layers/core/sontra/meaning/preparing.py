"""From the model that an operator names to what the settings and the buckets hold."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sontra.errors import BadInput
from sontra.meaning.bundle import write_bundle
from sontra.meaning.function import NEEDS_EXTRA
from sontra.meaning.messages import Kind, Vectors, unit_rows
from sontra.settings import Meaning
from sontra.text.passages import CUTTING

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_DIMENSIONS = 4096

# No query here has to do with any passage, so their cosines show what a model gives to strangers.
_QUERIES = (
    "when does the museum open",
    "rotating an encryption key",
    "symptoms of a sprained ankle",
    "thủ tục đăng ký kết hôn",
    "giá vé tàu đi Huế",
    "cách giải phương trình bậc hai",
)
_PASSAGES = (
    "Knead the dough for ten minutes, cover it, and leave it in a warm place until it has doubled.",
    "The glacier has retreated by two kilometres since the valley was first surveyed.",
    "Both strikers were offside, and the referee disallowed the goal.",
    "Lúa mùa được gieo vào tháng sáu và thu hoạch khi bông đã chín vàng.",
    "Dàn nhạc mở đầu buổi diễn bằng một bản giao hưởng ngắn.",
    "Loài cá voi này sống thành đàn nhỏ ở vùng biển lạnh.",
)
_WORDS = ("harbour", "invoice", "umbrella", "con mèo", "bệnh viện", "mùa đông")
_NOISE = (
    "vqkdu", "hrtzwplk", "oiwefnx", "bgjjyt mxcvo", "kpq zzrtv", "ufhwe dlkgjs ytrbn", "nxbzmq", "wplrgh eiuyk",
    "tjfkdlsm", "cvbqe rrtw", "ylgxa", "mdkfoe zpqlx jjhw",
)  # fmt: skip
_LEAST_NOISE = 0.4
"""Where 0 is the baseline and 1 is the same text."""


class Prepared(NamedTuple):
    meaning: Meaning
    data: bytes
    """What belongs at `meaning.stored` in every bucket. Empty for an endpoint."""


def prepare(model: str = "", endpoint: str = "", key: str = "", sends_restricted: bool = False) -> Prepared:
    """`model` is a folder, a name on the hub, or the endpoint's name for it. It is tried, so a bad one fails here."""
    if endpoint:
        return Prepared(replace(_remote(model.strip(), endpoint, key.strip()), sends_restricted=sends_restricted), b"")
    return _local(model.strip() or DEFAULT_MODEL)


def _local(model: str) -> Prepared:
    try:
        from sontra.meaning.converting import convert
        from sontra.meaning.encoder import Encoder
    except ImportError:
        raise BadInput(NEEDS_EXTRA) from None
    try:
        bundle, digest = convert(model)
        encoder, (stored, data) = Encoder(bundle), write_bundle(bundle)
    except (AttributeError, TypeError, ValueError) as error:
        raise BadInput(f"the files of {model} cannot be read as a model: {error}") from None
    name = folder.resolve().name if (folder := Path(model).expanduser()).is_dir() else model
    meaning = _described(name, digest, encoder.embed)
    return Prepared(replace(meaning, stored=stored), data)


def _remote(model: str, endpoint: str, key: str) -> Meaning:
    from sontra.meaning.endpoint import Endpoint, embeddings_url

    if not model:
        raise BadInput("an endpoint needs the name of one of its models. Give it with --model")
    if not (key.isascii() and key.isprintable()):
        raise BadInput("the endpoint's key has a line break or a character outside ASCII. Was it copied whole?")
    url = embeddings_url(endpoint)
    meaning = _described(model, url.partition("?")[0], partial(Endpoint(url, model, key).embed, seconds=60))
    return replace(meaning, endpoint=url, key=key)


def _described(name: str, origin: str, embed: Callable[[Sequence[str], Kind], Vectors]) -> Meaning:
    """Each model has its own scale of cosines, so it is measured on texts that are unrelated or mean nothing."""
    passages = unit_rows(embed(_PASSAGES, "passage"))
    if (dimensions := passages.shape[1]) > MOST_DIMENSIONS:
        raise BadInput(f"{name} gives {dimensions:,} dimensions; the limit is {MOST_DIMENSIONS:,}")
    queries, words, noises = (unit_rows(embed(texts, "query")) for texts in (_QUERIES, _WORDS, _NOISE))
    baseline = min(float(np.mean(queries @ passages.T)), 0.95)
    noise = unit_rows(noises.mean(axis=0, keepdims=True))[0]
    of_words, of_noises = (float(np.mean(vectors @ noise)) for vectors in (words, noises))
    limit = max(of_words + (of_noises - of_words) / 5, baseline + (1 - baseline) * _LEAST_NOISE)
    digest = hashlib.sha256(f"{CUTTING} {dimensions} {origin}".encode()).hexdigest()[:12]
    return Meaning(
        f"{name}@{digest}", name, dimensions, round(baseline, 2), noise.astype("<f2").tobytes(), round(limit, 2)
    )
