"""Turning passages into quantised rows, with several calls to the `embed` function at a time."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

import numpy as np

from sontra.errors import BadInput, SontraError
from sontra.index.sequences import Floats
from sontra.index.vectors.rows import quantised
from sontra.logs import log
from sontra.meaning.embedding import BATCH, embed
from sontra.node import Node
from sontra.settings import Meaning
from sontra.threads import CompletionQueue

TRIAL = "a trial"
"""A text that any working model takes."""
_REMOTE_CALLS = 4


class EmbeddingCalls:
    """A model on this machine takes all cores only for somebody who waits."""

    def __init__(self, node: Node, meaning: Meaning, is_awaited: bool) -> None:
        self.rows: dict[bytes, bytes] = {}
        """By the digests of their texts."""
        self._node, self._meaning = node, meaning
        cores = max((os.cpu_count() or 1) // (1 if is_awaited else 2), 1)
        self._at_once = _REMOTE_CALLS if node.platform.networked or meaning.endpoint else cores
        self._asked: set[bytes] = set()
        self._waiting: dict[bytes, str] = {}
        self._calls: CompletionQueue[dict[bytes, bytes]] = CompletionQueue()

    def add(self, texts: Mapping[bytes, str]) -> None:
        """By their digests. It returns once all full batches have been started."""
        self._waiting |= {digest: text for digest, text in texts.items() if digest not in self._asked}
        self._asked.update(texts)
        while len(self._waiting) >= BATCH:
            self._start()

    def finish(self) -> None:
        if self._waiting:
            self._start()
        self._wait_for(0)

    def keep_started(self) -> None:
        """After a failure: what the other calls give is not to be paid for again."""
        while self._calls.pending:
            with suppress(SontraError):
                self._wait_for(0)

    def _start(self) -> None:
        self._wait_for(self._at_once - 1)
        self._calls.start(self._rows, {one: self._waiting.pop(one) for one in list(islice(self._waiting, BATCH))})

    def _wait_for(self, left: int) -> None:
        while self._calls.pending > left:
            self.rows |= self._calls.take() or {}

    def _rows(self, texts: Mapping[bytes, str]) -> dict[bytes, bytes]:
        return dict(zip(texts, map(bytes, quantised(self._vectors(list(texts.values())))), strict=True))

    def _vectors(self, texts: list[str]) -> Floats:
        """A refused batch is halved. A text that a working model refuses is near nothing, and holds up no other."""
        try:
            return embed(self._node, self._meaning, texts, "passage")
        except BadInput:
            if half := len(texts) // 2:
                return np.concatenate([self._vectors(texts[:half]), self._vectors(texts[half:])])
        vector = embed(self._node, self._meaning, [TRIAL], "passage")
        log("passage_refused", model=self._meaning.name, characters=len(texts[0]))
        return np.zeros_like(vector)
