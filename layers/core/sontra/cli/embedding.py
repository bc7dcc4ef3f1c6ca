"""Telling how embedding goes, for every command that waits for it."""

from sontra.cli.terminal import tell
from sontra.operations.changes import MeaningStatus
from sontra.operations.wording import counted
from sontra.ports import Clock


class EmbeddingProgress:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._first: tuple[float, int] | None = None
        self._last = -1

    def __call__(self, status: MeaningStatus) -> None:
        if status.waiting == self._last:
            return
        self._first, self._last = self._first or (self._clock.now(), status.waiting), status.waiting
        seconds, done = self._clock.now() - self._first[0], self._first[1] - status.waiting
        minutes = round(seconds * status.waiting / done / 60) if done > 0 else 0
        left = f", about {counted(minutes, 'minute')} left" if minutes else ""
        tell(f"Embedding: {status.embedded:,} of {counted(status.embedded + status.waiting, 'document')}{left}")


def describe_meaning(status: MeaningStatus) -> str:
    if not status.on:
        return "Meaning: off"
    place = f" at {status.endpoint}" if status.endpoint else ""
    waiting = f", {status.waiting:,} waiting" if status.waiting else ""
    lines = [f"Meaning: on, with {status.model}{place}; {counted(status.embedded, 'document')} embedded{waiting}"]
    if status.withheld:
        lines.append(
            f"  Found by words alone: {counted(status.withheld, 'restricted document')}. "
            "The endpoint is sent such text only after `sontra meaning on --send-restricted`"
        )
    return "\n".join([*lines, *([f"  Embedding has failed: {status.problem}"] if status.problem else [])])
