"""Asking the `embed` function for vectors. Nothing here imports a model's code."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from sontra.errors import Unavailable
from sontra.meaning.messages import EmbedReply, EmbedRequest, Kind, Vectors
from sontra.node import Node
from sontra.settings import Meaning

FUNCTION = "embed"
BATCH = 32
"""Texts in one call: the most that some endpoints take."""
WARMING_SECONDS = 280
"""Lambda promises nothing, but is reported to keep an idle copy for five minutes or more."""


def embed(node: Node, meaning: Meaning, texts: Sequence[str], kind: Kind, timeout: float = 120) -> Vectors:
    """A row of length 1 for each text. The timeout is for each call; a late or failed one raises a `SontraError`."""
    batches = (EmbedRequest(meaning, kind, texts[start : start + BATCH]) for start in range(0, len(texts), BATCH))
    rows = b"".join(call(node, batch, timeout).vectors for batch in batches)
    return np.frombuffer(rows, np.float32).reshape(len(texts), meaning.dimensions)


def embed_query(node: Node, meaning: Meaning, text: str, guessed: Sequence[int], timeout: float) -> Vectors:
    return np.frombuffer(call(node, EmbedRequest(meaning, "query", [text], guessed), timeout).vectors, np.float32)


def require_function(node: Node) -> None:
    if FUNCTION in node.lacks:
        raise Unavailable("this stack has no embed function. Add it with `sontra deploy --stack NAME --meaning`")


def call(node: Node, request: EmbedRequest, timeout: float) -> EmbedReply:
    require_function(node)
    reply = node.invoker.call(node.region, FUNCTION, msgspec.msgpack.encode(request), timeout)
    return msgspec.msgpack.decode(reply, type=EmbedReply)


def start_loading(node: Node, meaning: Meaning | None) -> None:
    """Have the function load the model before a search needs it."""
    if meaning and meaning.stored:
        _send_empty(node, meaning)


def keep_warm(node: Node, meaning: Meaning | None) -> None:
    """For the schedule. A cold start outlasts a search's wait, so rare searches would otherwise never have meaning."""
    is_remote = node.platform.networked and FUNCTION not in node.lacks
    if meaning and is_remote and node.throttle.allows(FUNCTION, node.clock.now(), WARMING_SECONDS):
        # An event that fails is kept in a queue, where an endpoint's key must not be.
        _send_empty(node, replace(meaning, key=""))


def _send_empty(node: Node, meaning: Meaning) -> None:
    node.invoker.send(node.region, FUNCTION, msgspec.msgpack.encode(EmbedRequest(meaning, "query", ())))


def may_embed(meaning: Meaning, groups: Sequence[str]) -> bool:
    """Restricted text leaves the engine only where the operator has said that it may."""
    return not (groups and meaning.endpoint) or meaning.sends_restricted
