"""AWS's limits, which every backend enforces, so that what works embedded also works deployed."""

from collections.abc import Iterable

from sontra import limits
from sontra.errors import BadInput
from sontra.ports import Row

KEY_BYTES = 1000
ROW_BYTES = 390_000
FUNCTION_SECONDS = 900
SEARCH_REPLY_BYTES = 256_000
"""On AWS alone, where every byte sent is billed: a router's reply, after compression."""


def check_rows(rows: Iterable[Row]) -> None:
    for row in rows:
        if len(row.data) > ROW_BYTES:
            raise BadInput(f"a ledger row has {len(row.data):,} bytes; the limit is {ROW_BYTES:,}")
        longest = max(map(len, map(str.encode, (*row.key, row.queue, row.order))))
        if longest > KEY_BYTES:
            raise BadInput(f"a ledger key has {longest:,} bytes; the limit is {KEY_BYTES:,}")


def check_call(function: str, payload: bytes) -> bytes:
    """A request or reply of a function that is waited for."""
    return _check(function, payload, limits.CALL_PAYLOAD_BYTES)


def check_event(function: str, payload: bytes) -> bytes:
    return _check(function, payload, limits.EVENT_PAYLOAD_BYTES)


def _check(function: str, payload: bytes, limit: int) -> bytes:
    if len(payload) > limit:
        raise BadInput(f"a message of the {function} function has {len(payload):,} bytes; the limit is {limit:,}")
    return payload
