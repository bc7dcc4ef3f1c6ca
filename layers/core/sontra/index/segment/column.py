"""One field of a segment, read as one type: its distinct values in order, and a small number for each document.

Values are numbered from 1, and 0 stands for none. So a range of values is a range of numbers, and a test of values is
a table.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sontra.index.segment.keywords import Keywords
from sontra.index.sequences import Flags, Ints
from sontra.kernel.document_sets import Codes, DocumentSet
from sontra.schema.values import keyword_order

_BITS = 32
"""Lists of up to so many distinct values are tested as bit sets."""
_DECODED = 256
"""Up to so many keywords are kept as strings. More are decoded only as a binary search meets them."""


@dataclass(frozen=True)
class Lists:
    """The distinct lists of a column. Each ascends, and the first is [0]."""

    starts: Ints
    members: NDArray[Any]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.members))


@dataclass(frozen=True, eq=False)
class Column:
    values: Keywords | NDArray[np.float64]
    """Numbers, booleans as 0 and 1, and dates in seconds since 1970 are floats."""
    codes: NDArray[Any]
    """For each document, the number of its value; or, with `lists`, of its list."""
    lists: Lists | None = None

    @property
    def size(self) -> int:
        """In bytes."""
        decoded = 300 * len(self.values) * self._is_decoded
        lists = 24 * len(self.lists.members) + 4 * len(self.lists.starts) if self.lists else 0
        return self.values.nbytes + self.codes.nbytes + decoded + lists

    @cached_property
    def _is_decoded(self) -> bool:
        return isinstance(self.values, Keywords) and len(self.values) <= _DECODED

    def value(self, number: int) -> str | float:
        value = self.labels[number] if self._is_decoded else self.values[number - 1]
        return value if isinstance(value, str) else float(value)

    def numbers_of(self, code: int) -> list[int]:
        """The values that a code stands for."""
        if not (code and self.lists):
            return [code] if code else []
        numbers: list[int] = self.lists.members[self.lists.starts[code] :][: self.lists.sizes[code]].tolist()
        return numbers

    @cached_property
    def labels(self) -> list[str]:
        """Every keyword by its number, with "" for none. For columns of few values, such as the built-in ones."""
        return ["", *map(str, self.values)]

    def label(self, document: int) -> str:
        """A document's one keyword, or ""."""
        return self.labels[int(self.codes.item(document))]

    def labels_of(self, documents: Sequence[int]) -> Iterable[str]:
        if self._constant is not None:
            return [self.labels[self._constant]] * len(documents)
        return map(self.labels.__getitem__, map(self.codes.data.__getitem__, documents))

    def between(self, low: Any, high: Any, with_low: bool = True, with_high: bool = True) -> range:
        """The numbers of the values within the bounds, which may be None. Letter case does not count."""
        first = 0 if low is None else self._place(low, after=not with_low)
        end = len(self.values) if high is None else self._place(high, after=with_high)
        return range(first + 1, max(first, end) + 1)

    def equal_to(self, value: str | float) -> range:
        return self.between(value, value)

    def _place(self, value: Any, after: bool) -> int:
        if not isinstance(self.values, Keywords):
            return int(self.values.searchsorted(value, "right" if after else "left"))
        letters, lower, _ = keyword_order(value)
        return self._keywords_before((letters, lower + "\0" * after))

    def _keywords_before(self, order: tuple[str, ...], least: int = 0, most: int | None = None) -> int:
        if self._is_decoded:
            return bisect_left(self._orders, order)
        assert isinstance(self.values, Keywords)
        return bisect_left(self.values, order, least, most, key=keyword_order)

    @cached_property
    def _orders(self) -> list[tuple[str, str, str]]:
        return list(map(keyword_order, self.labels[1:]))

    def resembling(self, text: str, prefix: bool = False) -> range:
        """The keywords that are the text, or begin with it, whatever their accents and case."""
        letters = keyword_order(text)[0]
        beyond = letters + ("\U0010ffff" if prefix else "\0")
        first = self._keywords_before((letters,))
        # Most texts have one spelling or none, so the end is looked for nearby first.
        end = self._keywords_before((beyond,), first, min(first + 2, len(self.values)))
        return range(first + 1, (end if end < first + 2 else self._keywords_before((beyond,), end)) + 1)

    def having(self, ranges: Iterable[range], documents: DocumentSet) -> DocumentSet:
        """Those with a value in any of the ranges."""
        wanted = [one for one in ranges if one]
        if self.lists and len(self.values) <= _BITS:
            mask = reduce(or_, ((1 << len(one)) - 1 << one.start - 1 for one in wanted), 0)
            return documents.filtered(self.document_codes, (self._bits & mask) != 0)
        table = np.zeros(len(self.values) + 1, bool)
        for one in wanted:
            table[one.start : one.stop] = True
        return self.where(table, documents)

    @cached_property
    def document_codes(self) -> Codes:
        return Codes(self.codes)

    @cached_property
    def _bits(self) -> NDArray[Any]:
        """For each list, a bit for each of its values."""
        assert self.lists
        bits = np.array(
            [0, *(1 << at for at in range(len(self.values)))], np.min_scalar_type(1 << len(self.values) - 1)
        )
        return np.bitwise_or.reduceat(bits.take(self.lists.members), self.lists.starts)

    def where(self, table: Flags, documents: DocumentSet) -> DocumentSet:
        """Those with a value that is set in the table, whose first entry is for those with none."""
        if self.lists:
            table = np.logical_or.reduceat(table.take(self.lists.members), self.lists.starts)
        elif self._constant is not None:
            return documents if table[self._constant] else DocumentSet(documents.size)
        return documents.filtered(self.document_codes, table)

    def exists(self, documents: Ints | None = None) -> Flags:
        """For each of the documents, or of all."""
        found: Flags = self.codes_of(documents) != 0
        return found

    def counts(self, documents: DocumentSet) -> Ints:
        """How many of the documents have each value, by its number; first, how many have none."""
        return self.value_counts(self.code_counts(documents))

    def value_counts(self, counts: Ints) -> Ints:
        """From `code_counts`."""
        if not self.lists:
            return counts
        return np.bincount(self.lists.members, counts.repeat(self.lists.sizes), len(self.values) + 1).astype(np.int64)

    def interval_counts(self, intervals: NDArray[np.float64], code_counts: Ints) -> list[int]:
        """How many documents have a number in each interval, which is a row of its start and its excluded end."""
        edges = np.searchsorted(np.asarray(self.values), intervals)
        if not self.lists:
            below = code_counts.cumsum()[edges]
            sizes: list[int] = np.maximum(below[:, 1] - below[:, 0], 0).tolist()
            return sizes
        starts, members = self.lists.starts, self.lists.members
        within = ((members > first) & (members <= last) for first, last in edges.tolist())
        return [int(code_counts[np.logical_or.reduceat(flags, starts)].sum()) for flags in within]

    def tally(self, documents: DocumentSet) -> dict[str, int]:
        """`counts` by `labels`, without the zeros."""
        if self._constant is not None and not self.lists:
            return {self.labels[self._constant]: len(documents)} if documents else {}
        return {label: size for label, size in zip(self.labels, self.counts(documents).tolist(), strict=True) if size}

    def code_counts(self, documents: DocumentSet) -> Ints:
        """How many of the documents have each code. Every other count follows from these."""
        return documents.code_counts(self.document_codes, self.code_count)

    @cached_property
    def code_count(self) -> int:
        return len(self.lists.starts) if self.lists else len(self.values) + 1

    @cached_property
    def _constant(self) -> int | None:
        return int(self.codes[0]) if self.codes.min() == self.codes.max() else None

    def sort_keys(self, documents: Ints, descending: bool) -> NDArray[Any]:
        """The number of each document's least value, or its greatest if descending; 0 if it has none."""
        if not self.lists:
            return self.codes_of(documents)
        ends = self.lists.starts + self.lists.sizes - 1 if descending else self.lists.starts
        return self.lists.members.take(ends.take(self.codes_of(documents)))

    def codes_of(self, documents: Ints | None) -> NDArray[Any]:
        return self.codes if documents is None else self.codes.take(documents)
