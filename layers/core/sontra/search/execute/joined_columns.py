"""Several segments' columns of one field under one numbering, so that a facet is counted into one array.

Lucene calls these global ordinals. All that follows the counting is then done once, and not for each segment.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from sontra.index.segment.column import Column
from sontra.index.segment.column_writer import column_of, number_column
from sontra.index.sequences import Ints
from sontra.kernel.document_sets import Codes, DocumentSet, count_renumbered
from sontra.schema.values import ColumnType

_MOST_NUMBERS, _MOST_OTHERS = 100_000, 5000
"""Codes in all the columns. Joining so many takes about ten milliseconds."""


class JoinedColumn:
    def __init__(self, kind: ColumnType, columns: Sequence[Column]) -> None:
        if _are_numbers(kind, columns):
            values = np.concatenate([np.append(np.nan, np.asarray(one.values)) for one in columns])
            self.column = number_column(values, ~np.isnan(values))
        else:
            entries = [list(map(one.value, one.numbers_of(code))) for one in columns for code in range(one.code_count)]
            self.column = column_of(kind, entries, np.arange(len(entries)))
        codes, edges = self.column.codes.astype(np.uint32), accumulate((one.code_count for one in columns), initial=0)
        self._numbers = [Codes(codes[first:end]) for first, end in pairwise(edges)]
        self.size = self.column.size + codes.nbytes

    def code_counts(self, segments: Sequence[tuple[int, Column, DocumentSet]]) -> Ints:
        """Each is given with its place among the joined columns."""
        counted = [(documents, column.document_codes, self._numbers[place]) for place, column, documents in segments]
        return count_renumbered(counted, self.column.code_count)


def are_worth_joining(kind: ColumnType, columns: Sequence[Column]) -> bool:
    codes = sum([len(one.lists.members) if one.lists else one.code_count for one in columns])
    return len(columns) > 1 and codes <= (_MOST_NUMBERS if _are_numbers(kind, columns) else _MOST_OTHERS)


def _are_numbers(kind: ColumnType, columns: Sequence[Column]) -> bool:
    return kind != "keyword" and not any(one.lists for one in columns)
