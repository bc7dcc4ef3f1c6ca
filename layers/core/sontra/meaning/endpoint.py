"""A model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import msgspec
import numpy as np
import urllib3

from sontra.errors import BadInput, Unavailable
from sontra.meaning.messages import Kind, Vectors

_MOST_REPLY_BYTES = 32 << 20
_OF_THE_TEXTS = (400, 413, 422)
_PASSING = (408, 429, 500, 502, 503, 504)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Embedding]


def embeddings_url(endpoint: str) -> str:
    """From that address itself, or from the base address that clients are given, such as https://HOST/v1."""
    try:
        parts = urlsplit(endpoint.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise BadInput("an endpoint is an address that starts with https:// or http://")
    if "@" in parts.netloc:
        raise BadInput("an endpoint's address may not hold a password. Give its key by itself")
    path = parts.path.rstrip("/").removesuffix("/embeddings")
    return parts._replace(path=f"{path}/embeddings", fragment="").geturl()


class Endpoint:
    """Threads may share it. It follows no redirect, so the key and the text go nowhere else."""

    def __init__(self, url: str, model: str, key: str) -> None:
        self._url, self._model, self._key = url, model, key
        self._name = f"the endpoint {url.partition('?')[0]}"
        self._pool = urllib3.PoolManager(maxsize=8, headers={"Authorization": f"Bearer {key}"} if key else {})

    def embed(self, texts: Sequence[str], kind: Kind, seconds: float) -> Vectors:
        body = self._post(texts, seconds, retries=0 if kind == "query" else 3)
        try:
            rows = sorted(msgspec.json.decode(body, type=_Reply).data, key=lambda row: row.index)
            vectors = np.array([row.embedding for row in rows], np.float32)
        except (msgspec.DecodeError, ValueError) as error:
            raise Unavailable(f"{self._name} did not answer with embeddings: {error}") from None
        if len(rows) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise Unavailable(f"{self._name} did not answer with a vector for each of {len(texts)} texts")
        return vectors

    def _post(self, texts: Sequence[str], seconds: float, retries: int) -> bytes:
        again = urllib3.Retry(
            retries, allowed_methods=None, status_forcelist=_PASSING, backoff_factor=0.5, raise_on_status=False,
            retry_after_max=int(seconds / 4),
        )  # fmt: skip
        try:
            reply = self._pool.request(
                "POST", self._url, json={"model": self._model, "input": list(texts), "encoding_format": "float"},
                timeout=max(seconds, 0.01), retries=again, redirect=False, preload_content=False,
            )  # fmt: skip
            with reply:
                body = reply.read(_MOST_REPLY_BYTES)
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(f"{self._name} did not answer: {getattr(error, 'reason', error)}") from None
        if reply.status != 200:
            kind = BadInput if reply.status in _OF_THE_TEXTS else Unavailable
            raise kind(f"{self._name} answered {reply.status}: {self._reason(reply.status, body)}")
        return body

    def _reason(self, status: int, body: bytes) -> str:
        """A refusal of the key often quotes it."""
        if status in (401, 403):
            return "it refuses the key" if self._key else "it needs a key"
        text = " ".join(body.decode(errors="replace").split())
        return (text.replace(self._key, "…") if self._key else text)[:200]
