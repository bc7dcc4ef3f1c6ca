"""A query's fields in one segment: reading their columns, testing documents, and putting them in order."""

from collections.abc import Sequence
from functools import reduce

import msgspec
import numpy as np

from sontra.index.cache import Cache, Namespace
from sontra.index.reading import Reading
from sontra.index.segment.column import Column
from sontra.index.segment.reader import Segment
from sontra.index.sequences import Ints
from sontra.kernel.document_sets import DocumentSet
from sontra.schema.values import ColumnType
from sontra.search.attributes import predicate
from sontra.search.cpu_budget import CpuBudget
from sontra.search.execute.prefixes import AddressIndex
from sontra.search.fields import messages
from sontra.search.fields.keywords import loose_spellings, spellings
from sontra.search.fields.messages import Expression, FieldQuery, SortKey, Test
from sontra.search.fields.sorting import order_bytes

_LAST = 1 << 40
_MOST_KEPT_TESTS = 16

ColumnKey = tuple[str, ColumnType]
_SEEN: Namespace[tuple[str, bytes], bool] = Namespace()
_PASSING: Namespace[tuple[str, bytes], DocumentSet] = Namespace()


class QueryFields:
    """What all segments share of a query's fields."""

    def __init__(self, query: FieldQuery) -> None:
        self.query, self.tests = query, list(query.tests())
        named = [(one.field, one.type) for one in query.facets] + list(map(_sorted_by, query.order))
        self.wanted = sorted({*named, *map(_column_of, self.tests)})
        self.expressions = {"": query.filter, **query.selections} if query.filter else query.selections
        """The selections by their names, and the filter by none."""
        are_kept = len(self.tests) <= _MOST_KEPT_TESTS
        self.keys = {name: msgspec.msgpack.encode(one) for name, one in self.expressions.items() if are_kept}


class SegmentFields:
    def __init__(
        self, cache: Cache, segment: Segment, shared: QueryFields, addresses: AddressIndex, budget: CpuBudget
    ) -> None:
        self._cache, self._segment, self._addresses, self._budget = cache, segment, addresses, budget
        self._shared, self._query, self.stamp = shared, shared.query, segment.stamp
        self.columns: dict[ColumnKey, Column] = {}
        self._ranges: dict[Test, list[range]] = {}

    def readings(self) -> list[Reading[None]]:
        readings = []
        for key in self._shared.wanted:
            if column := self._segment.cached_column(self._cache, *key):
                self.columns[key] = column
            else:
                readings.append(self._load(*key))
        return readings

    def _load(self, name: str, kind: ColumnType) -> Reading[None]:
        self.columns[name, kind] = yield from self._segment.column(self._cache, name, kind)

    def selected(self, documents: DocumentSet) -> dict[str, DocumentSet]:
        return {name: self.passing(name, documents) for name in self._query.selections}

    def passing(self, name: str, documents: DocumentSet) -> DocumentSet:
        """Those that pass a selection or, with no name, the filter.

        One that comes again is tested on all of the segment, and its documents are kept.
        """
        cache, expression = self._cache, self._shared.expressions[name]
        if not (encoded := self._shared.keys.get(name)):
            return self.meeting(expression, documents)
        key = self.stamp, encoded
        if (passing := cache.get(_PASSING, key)) is None:
            if not cache.get(_SEEN, key):
                cache.put(_SEEN, key, True, len(encoded))
                return self.meeting(expression, documents)
            passing = self.meeting(expression, DocumentSet.where(np.ones(documents.size, bool)))
            cache.put(_PASSING, key, passing, len(encoded) + documents.size // 8)
        return documents & passing

    def meeting(self, expression: Expression, documents: DocumentSet) -> DocumentSet:
        """Each operand tests only the documents that those before it leave undecided."""
        if not documents:
            return documents
        match expression:
            case messages.Not():
                return documents - self.meeting(expression.operand, documents)
            case messages.AllOf():
                return reduce(lambda left, one: self.meeting(one, left), expression.operands, documents)
            case messages.AnyOf():
                return documents - reduce(
                    lambda left, one: left - self.meeting(one, left), expression.operands, documents
                )
            case messages.HasAttribute(are_prefixes=True):
                return documents & DocumentSet.where(self._addresses.under(expression.values))
        self._budget.check()
        column = self.columns[_column_of(expression)]
        if expression not in self._ranges:
            self._ranges[expression] = _ranges(expression, column)
        return column.having(self._ranges[expression], documents)

    def sort_keys(self, documents: Ints) -> list[Ints]:
        """For each of the order's fields, numbers that ascend as the documents should. They hold in this segment."""
        keys = []
        for by in self._query.order:
            numbers = self.columns[_sorted_by(by)].sort_keys(documents, by.descending).astype(np.int64)
            keys.append(np.where(numbers == 0, _LAST, -numbers if by.descending else numbers))
        return keys

    def order_of(self, keys: Sequence[int]) -> bytes:
        """One document's `sort_keys`, as they hold everywhere."""
        return b"".join(
            order_bytes(None if key == _LAST else self.columns[_sorted_by(by)].value(abs(key)), by.descending)
            for by, key in zip(self._query.order, keys, strict=True)
        )


def _sorted_by(key: SortKey) -> tuple[str, ColumnType]:
    return key.field, "moment" if key.type == "date" and key.field != "date" else key.type


def _column_of(test: Test) -> tuple[str, ColumnType]:
    """A field's keywords are all of its values, whatever its type."""
    return test.field, test.type if isinstance(test, messages.Within) else "keyword"


def _ranges(test: Test, column: Column) -> list[range]:
    """The numbers of the values that pass."""
    match test:
        case messages.Exists():
            return [column.between(None, None)]
        case messages.Within():
            return [column.between(*interval, with_high=False) for interval in test.intervals]
        case messages.KeywordBetween():
            return [column.between(test.low, test.high, test.inclusive, test.inclusive)]
        case messages.HasAttribute():
            holds = predicate(test.field, test.values)
            numbers = [number for number, label in enumerate(column.labels) if holds(label)]
        case messages.HasKeyword():
            numbers = [number for keyword in test.exact for number in spellings(column, keyword)]
            numbers += [number for keyword in test.loose for number in loose_spellings(column, keyword)]
    return [range(number, number + 1) for number in numbers]
