"""Structured logs: one event a line, each carrying the id of the query or job that caused it.

Nothing is written until a program calls `write_to`, as the Lambda handlers and the server do.
"""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import msgspec

_trace: ContextVar[str] = ContextVar("trace", default="")
_writers: list[Callable[[str, Mapping[str, float], dict[str, object]], None]] = []
_UNITS = {"ms": "Milliseconds", "bytes": "Bytes"}


def current_trace() -> str:
    return _trace.get()


@contextmanager
def tracing(trace: str = "") -> Iterator[str]:
    """Mark everything logged inside, here and in the functions that are invoked, with one id."""
    token = _trace.set(trace or _trace.get() or os.urandom(8).hex())
    try:
        yield _trace.get()
    finally:
        _trace.reset(token)


def log(event: str, metrics: Mapping[str, float] | None = None, **fields: object) -> None:
    """Record an event. `metrics` are fields that may also become CloudWatch metrics, each at a monthly price."""
    for write in _writers:
        write(event, metrics or {}, fields)


@contextmanager
def write_to(
    write: Callable[[str], object], region: str, namespace: str = "", events: Collection[str] | None = None
) -> Iterator[None]:
    """Write events (all, or these) as JSON lines meanwhile. With a namespace, metrics are in CloudWatch's format."""

    def write_line(event: str, metrics: Mapping[str, float], fields: dict[str, object]) -> None:
        if events is not None and event not in events:
            return
        line = {"time": round(time.time(), 3), "region": region, "event": event, "trace": _trace.get(), **fields}
        line.update(zip(metrics, map(float, metrics.values()), strict=True))
        if namespace and metrics:
            line["_aws"] = _declare(metrics, namespace)
        write(msgspec.json.encode(line, enc_hook=str).decode() + "\n")

    _writers.append(write_line)
    try:
        yield
    finally:
        _writers.remove(write_line)


def _declare(metrics: Mapping[str, float], namespace: str) -> dict[str, object]:
    named = [{"Name": name, "Unit": _UNITS.get(name.rpartition("_")[2], "Count")} for name in metrics]
    return {
        "Timestamp": int(time.time() * 1000),
        "CloudWatchMetrics": [{"Namespace": namespace, "Dimensions": [["region"]], "Metrics": named}],
    }
