"""Counting each term's documents by topic, from its postings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.kernel.library import failure, ffi, lib


def count_by_topic(
    gaps: NDArray[Any], sizes: NDArray[Any], topics: NDArray[Any], topic_count: int
) -> NDArray[np.uint32]:
    """Rows of term, topic and documents. c/api/document_counts.h describes the arguments."""
    own_gaps, own_sizes = (ffi.from_buffer("uint32_t[]", np.ascontiguousarray(one, np.uint32)) for one in (gaps, sizes))
    own_topics = ffi.from_buffer("int32_t[]", np.ascontiguousarray(topics, np.int32))
    given = own_gaps, len(gaps), own_sizes, len(sizes), own_topics, len(topics), topic_count
    # Only the pages that are written to take memory.
    rows, count = np.empty((len(gaps), 3), np.uint32), ffi.new("size_t *")
    if status := lib.count_by_topic(
        ffi.new("CountedPostings *", given), ffi.from_buffer("DocumentCount[]", rows), count
    ):
        raise failure(status)
    return rows[: count[0]]
