"""Writing a segment's vectors: for each model, clusters of rows and a directory of them."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from sontra.index.blocks import BlockWriter
from sontra.index.segment.layout import VectorTable
from sontra.index.sequences import Ints
from sontra.index.vectors.clustering import clustered
from sontra.index.vectors.keeping import Placed
from sontra.index.vectors.rows import SCALE_BYTES, Rows, quantised, with_words
from sontra.records import Document
from sontra.text.passages import passages_of

Locate = Callable[[Sequence[tuple[int, Sequence[int]]]], Ints]
"""From documents, each with ascending offsets in its text, to the numbers of the words there."""


def write_vectors(writer: BlockWriter, placed: Sequence[Placed | None], locate: Locate) -> dict[str, VectorTable]:
    """`placed` has an entry for each document. There are two models only while one takes the place of the other."""
    tables = {}
    for model in sorted({one.model for one in placed if one and one.rows}):
        own = {number: one for number, one in enumerate(placed) if one and one.model == model}
        owners = np.repeat(list(own), [len(one.starts) for one in own.values()])
        rows = np.frombuffer(b"".join(row for one in own.values() for row in one.rows.values()), np.uint8)
        words = locate([(number, one.starts) for number, one in own.items()])
        tables[model] = _write_table(writer, rows.reshape(len(owners), -1), owners, words)
    return tables


def count_blank(documents: Sequence[Document]) -> int:
    return sum(not passages_of(one) for one in documents if not one.text or one.text.isspace())


def count_lacking(placed: Sequence[Placed | None], blank: int) -> tuple[tuple[str, int], ...]:
    """As `SegmentInfo.lacking`."""
    complete = Counter(one.model for one in placed if one and one.rows and one.is_complete)
    return tuple((model, len(placed) - blank - count) for model, count in sorted(complete.items()))


def _write_table(writer: BlockWriter, rows: Rows, owners: Ints, words: Ints) -> VectorTable:
    centroids, clusters = clustered(rows)
    order, counts = clusters.argsort(kind="stable"), np.bincount(clusters)
    spans = [writer.add_bytes(with_words(rows[own], words[own])) for own in np.split(order, counts.cumsum()[:-1])]
    return VectorTable(
        dimensions=rows.shape[1] - SCALE_BYTES,
        centroids=writer.add_bytes(with_words(quantised(centroids), np.zeros(len(centroids)))),
        directory=writer.add_arrays(*np.array(spans).T, counts, owners[order]),
    )
