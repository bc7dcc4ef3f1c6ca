"""What the optional functions use for each piece of work. docs/reference/cost.md says where the figures are from."""

from sontra.meaning.embedding import BATCH, WARMING_SECONDS
from sontra_infra.usage import Usage

EMBED_GB, RENDER_GB, OCR_GB = 1769 / 1024, 2.0, 2.0
_ROUTER_GB, _UPKEEP_GB = 1769 / 1024, 2.0
_INVOKING_SECONDS, _BYTES_A_SECOND = 0.02, 75e6

MODEL_BYTES = 129e6
PASSAGE_BYTES = 751
"""In its record and its segment."""
_LOADING_SECONDS, _QUERY_SECONDS, _PASSAGE_SECONDS = 1.2, 0.008, 0.034
_CALLS_AT_ONCE = 4
_ROW_BYTES, _GETS_A_ROW, _ROW_SECONDS = 42e6 / 80_000, 271 / 80_000, 0.045 / 80_000
"""A search of a million vectors compares 80,000 rows."""
_LEAST_ROWS, _SHARE_OF_ROWS = 12_000, 0.08

_RENDERING_SECONDS = 0.62
_REQUESTS_TO_RENDER = 2
_RECOGNISING_SECONDS = 3.2

PASSAGE = Usage(invocations=1 / BATCH, gb_seconds=_PASSAGE_SECONDS * (EMBED_GB + _UPKEEP_GB / _CALLS_AT_ONCE))
"""Upkeep is billed while it waits."""
LOADING = Usage(gb_seconds=(MODEL_BYTES / _BYTES_A_SECOND + _LOADING_SECONDS) * EMBED_GB, gets=1)
WARMING_A_MINUTE = Usage(invocations=1) * (60 / WARMING_SECONDS)
SCANNED_PAGE = Usage(gb_seconds=_RECOGNISING_SECONDS * OCR_GB)


def query(passages: float) -> Usage:
    """Embedding it and comparing vectors. The router is billed for both."""
    seconds = _INVOKING_SECONDS + _QUERY_SECONDS + _rows_compared(passages) * _ROW_SECONDS
    return Usage(invocations=1, gb_seconds=_QUERY_SECONDS * EMBED_GB + seconds * _ROUTER_GB)


def _rows_compared(passages: float) -> float:
    return min(passages, max(_LEAST_ROWS, passages * _SHARE_OF_ROWS))


def reading_vectors(passages: float) -> Usage:
    """For a search whose function holds none of the clusters that it compares."""
    rows = _rows_compared(passages)
    seconds = rows * _ROW_BYTES / _BYTES_A_SECOND
    return Usage(gb_seconds=seconds * _ROUTER_GB, gets=rows * _GETS_A_ROW)


def rendered_page(seconds_a_request: float) -> Usage:
    """Besides its plain visit."""
    return Usage(gb_seconds=(_RENDERING_SECONDS + _REQUESTS_TO_RENDER * seconds_a_request) * RENDER_GB)
