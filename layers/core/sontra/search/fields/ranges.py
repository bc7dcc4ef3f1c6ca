"""The ranges that a facet of numbers or dates is counted in. Each one's key is a value that a filter takes."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import count, pairwise

from sontra import limits
from sontra.errors import BadInput
from sontra.schema.fields import Field
from sontra.schema.values import FieldType
from sontra.search.fields.literals import EXAMPLES, ambiguity_in, has_zone, point, read_range, read_value
from sontra.search.fields.messages import Interval, Spread
from sontra.search.periods import day_of

Ranges = dict[str, Interval]

FEW = 10
"""So many numbers are counted one by one."""
MAGNITUDES = (*(digit * 10.0**power for power in range(-3, 16) for digit in (1, 2, 5)), math.inf)
BOOLEANS: Ranges = {"true": point(1.0), "false": point(0.0)}
_read_range = lru_cache(maxsize=1024)(read_range)
_STEPS = 8
_USUAL = 0.9
"""Ranges are sized for this share of the numbers, so that an outlier does not put all the others in one."""
_MOST_DAYS, _MOST_MONTHS, _MOST_YEARS = 31, 24, 30


def joined_spread(spreads: Sequence[Spread]) -> Spread | None:
    if not spreads:
        return None
    least = sorted({number for spread in spreads for number in spread.least})[: FEW + 1]
    magnitudes = map(sum, zip(*(spread.magnitudes for spread in spreads), strict=True))
    return Spread(tuple(least), max(spread.greatest for spread in spreads), tuple(magnitudes))


def given_ranges(field: Field, edges: Sequence[str]) -> Ranges:
    """Below the first edge, between each two, and from the last on."""
    if field.type not in ("number", "date"):
        raise BadInput(f"facet: only numbers and dates have ranges, and {field.name!r} is a {field.type}")
    if len(edges) >= limits.FACET_RANGES:
        raise BadInput(f"facet: {field.name!r} has {len(edges) + 1:,} ranges; the limit is {limits.FACET_RANGES}")
    starts = {}
    for edge in edges:
        if field.type == "date" and (why := ambiguity_in(edge)):
            raise BadInput(f"facet: {why}")
        if field.name != "date" and has_zone(edge):
            raise BadInput(
                f"facet: {field.name!r} is counted in each date's own zone, so leave it out of {edge[:40]!r}"
            )
        if not (interval := read_value(field.type, edge)):
            raise BadInput(f"facet: each edge of {field.name!r} must be {EXAMPLES[field.type]}, not {edge[:40]!r}")
        starts[interval[0]] = _written(interval[0]) if field.type == "number" else edge
    return _read(field.type, _between(["", *(starts[start] for start in sorted(starts)), ""]))


def chosen_ranges(kind: FieldType, spread: Spread) -> Ranges:
    if kind == "date":
        return _read(kind, _periods(*(date.fromisoformat(day_of(math.floor(at))) for at in _ends(spread))))
    if len(spread.least) <= FEW:
        return {_written(number): point(number) for number in spread.least}
    least, greatest = _ends(spread)
    bounds = zip(MAGNITUDES, spread.magnitudes, strict=True)
    usual = next(bound for bound, under in bounds if under >= _USUAL * spread.magnitudes[-1])
    return _read(kind, _steps(least, min(usual, greatest)))


def _ends(spread: Spread) -> tuple[float, float]:
    return spread.least[0], spread.greatest


def _steps(low: float, high: float, least_step: int = 0) -> list[str]:
    """Of a round width. The last is open."""
    first, last = Decimal(repr(low)), Decimal(repr(high))
    width = max((last - first) / _STEPS, Decimal(least_step))
    sizes = (Decimal(digit).scaleb(power) for power in count(width.adjusted()) for digit in (1, 2, 5))
    step = next(size for size in sizes if size >= width)
    edges = [format((n * step).normalize(), "f") for n in range(math.floor(first / step), math.ceil(last / step))]
    return _between([*edges, ""])


def _periods(first: date, last: date) -> list[str]:
    if (days := (last - first).days) < _MOST_DAYS:
        return [(first + timedelta(day)).isoformat() for day in range(days + 1)]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    if len(months) <= _MOST_MONTHS:
        return [f"{month // 12:04}-{month % 12 + 1:02}" for month in months]
    if last.year - first.year < _MOST_YEARS:
        return [f"{year:04}" for year in range(first.year, last.year + 1)]
    starts = [int(key.partition("..")[0]) for key in _steps(first.year, last.year, least_step=10)]
    return _between([*(f"{max(year, 1):04}" for year in starts), ""])


def _between(edges: Sequence[str]) -> list[str]:
    return [f"{start}..<{end}" if end else f"{start}.." for start, end in pairwise(edges)]


def _read(kind: FieldType, keys: Iterable[str]) -> Ranges:
    """By the filter's own reader, so that choosing a key finds just what was counted."""
    return {key: interval for key in keys if (interval := _read_range(kind, key))}


def _written(number: float) -> str:
    return format(Decimal(repr(number)).normalize(), "f")
