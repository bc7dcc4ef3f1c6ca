"""The `embed` function. It keeps the last model that it was asked for."""

import threading
from collections.abc import Callable

import msgspec

from sontra.errors import Unavailable
from sontra.meaning.bundle import read_bundle
from sontra.meaning.messages import EmbedReply, EmbedRequest, Vectors, unit_rows
from sontra.node import Node
from sontra.settings import Meaning

Model = Callable[[EmbedRequest, float], Vectors]
"""Also takes the seconds that it has."""

NEEDS_EXTRA = "running a model needs the `meaning` extra: run `pip install '.[meaning]'` in Sontra's folder"


class Embedder:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._loading = threading.Lock()
        self._loaded: tuple[Meaning, Model] | None = None

    def handle(self, payload: bytes, deadline: float) -> bytes:
        """With no texts, it only loads the model."""
        request = msgspec.msgpack.decode(payload, type=EmbedRequest)
        meaning, model = request.meaning, self._model(request.meaning)
        if not request.texts:
            return msgspec.msgpack.encode(EmbedReply(b""))
        vectors = model(request, deadline - self._node.clock.now())
        if vectors.shape[1] != meaning.dimensions:
            raise Unavailable(
                f"{meaning.name} now gives {vectors.shape[1]} dimensions instead of {meaning.dimensions}, so it is "
                "another model. Run `sontra meaning on` again"
            )
        return msgspec.msgpack.encode(EmbedReply(unit_rows(vectors).tobytes()))

    def _model(self, meaning: Meaning) -> Model:
        with self._loading:
            if not self._loaded or self._loaded[0] != meaning:
                self._loaded = meaning, self._load(meaning)
            return self._loaded[1]

    def _load(self, meaning: Meaning) -> Model:
        if meaning.endpoint:
            from sontra.meaning.endpoint import Endpoint

            endpoint = Endpoint(meaning.endpoint, meaning.name, meaning.key)
            return lambda request, seconds: endpoint.embed(request.texts, request.kind, seconds)
        try:
            from sontra.meaning.encoder import Encoder
        except ImportError:
            raise Unavailable(NEEDS_EXTRA) from None
        encoder = Encoder(read_bundle(meaning.stored, self._node.bucket.get(meaning.stored).data))
        return lambda request, seconds: encoder.embed(
            [encoder.accents.restored(text, request.guessed) for text in request.texts], request.kind
        )
