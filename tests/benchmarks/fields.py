"""What filters and facets add to a search, on a generated catalogue with eight fields, one of them unique.

    python -m tests.benchmarks.fields DATA [DOCUMENTS]

The engine is built if DATA does not exist, by default with a million documents. Each query is asked plainly and in
every other way in turn, and timed by the processor time of the process. Cold searches start with empty caches.
"""

import random
import sys
import time
from datetime import date, timedelta
from itertools import accumulate, count, product
from pathlib import Path

import numpy as np

import sontra
from sontra.bootstrap import open_folder
from sontra.indexing.batches import submit
from sontra.records import Document, Record
from tests.benchmarks.cold import cold_query

WORDS = ["".join(parts) for parts in product(*["bdfgklmnprstvz", "aiou"] * 2, "bdfgklmnprtvz")]
random.Random(0).shuffle(WORDS)
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
CAMPUSES = ["Hà Nội", "Huế", "Đà Nẵng", "Cần Thơ", "Vinh", "Hải Phòng"]
LEVELS = ["A1", "A2", "B1", "B2", "C1", "C2"]
BANDS = {"common": (5, 50), "middling": (50, 1000), "rare": (1000, 10_000)}
"""The ranks of the queries' words."""
WAYS = {
    "plain": {},
    "one filter, one facet": {"filter": 'campus = "Huế"', "facet": ["campus"]},
    "four fields, three facets": {
        "filter": 'fee >= 1000000 AND (campus = "Huế" OR levels IN [A1, B1]) AND NOT evening = true',
        "facet": ["campus", "levels", "fee"],
    },
    "the same, with a new filter": {
        "filter": 'fee >= {new} AND (campus = "Huế" OR levels IN [A1, B1]) AND NOT evening = true',
        "facet": ["campus", "levels", "fee"],
    },
    "siblings of two facets": {"filter": 'campus = "Huế" AND levels = B1', "facet": ["campus", "levels", "faculty"]},
    "filter on the unique field": {"filter": 'code >= "C5"', "facet": ["campus"]},
    "filter, facet and sort": {"filter": "starts >= 2026-06-01", "facet": ["campus"], "sort": "fee:desc"},
    "facet of the unique field": {"filter": 'campus = "Huế"', "facet": ["code"]},
}
"""A segment keeps the documents of a filter that comes again, so `{new}` stands for a number that never does."""
_NEW = count(1_000_001)
_BATCH, _QUERIES, _ROUNDS = 20_000, 12, 5


def course(number, rng):
    words = rng.choices(WORDS, cum_weights=ZIPF, k=24)
    fields = {
        "code": f"C{number * 2654435761 % 2**32:08X}",
        "campus": rng.choice(CAMPUSES),
        "faculty": f"Faculty {rng.randrange(60)}",
        "levels": tuple(rng.sample(LEVELS, rng.randint(1, 3))),
        "fee": rng.randrange(1, 2000) * 10_000,
        "credits": rng.randint(1, 12),
        "evening": rng.random() < 0.3,
        "starts": str(date(2026, 1, 1) + timedelta(rng.randrange(730))),
    }
    document = Document(f"{number:07d}", None, " ".join(words[:4]), " ".join(words[4:]), language="en", fields=fields)
    return Record(document.id, (1, 1), (document,))


def build(data, size):
    rng, started = random.Random(1), time.process_time()
    with open_folder(Path(data), create=True) as engine:
        for first in range(0, size, _BATCH):
            submit(engine.node, [course(n, rng) for n in range(first, min(first + _BATCH, size))], start=False)
        engine.wait()
    print(f"Generated and indexed {size:,} documents in {time.process_time() - started:.0f} s of processor time")


def queries(band):
    rng = random.Random(2)
    return [" ".join(rng.sample(WORDS[slice(*BANDS[band])], 1 + n % 3)) for n in range(_QUERIES)]


def filled_in(options):
    return options and options | {"filter": options["filter"].format(new=next(_NEW))}


def warm_times(engine, texts):
    """For each way, the mean over the queries of each one's median milliseconds."""
    times = np.zeros((_ROUNDS + 1, len(texts), len(WAYS)))
    for turn, (row, text), (column, options) in product(range(_ROUNDS + 1), enumerate(texts), enumerate(WAYS.values())):
        started = time.process_time()
        engine.search(text, **filled_in(options))
        times[turn, row, column] = (time.process_time() - started) * 1000
    return np.median(times[1:], axis=0).mean(axis=0)


def check_applied(engine, text):
    everything = engine.search(text).total
    for options in filter(None, WAYS.values()):
        found = engine.search(text, **filled_in(options))
        assert 0 < found.total < everything and all(found.facets.get(name) for name in options["facet"]), options


def main(data, size="1000000"):
    if not Path(data).exists():
        build(data, int(size))
    with sontra.open(data) as engine:
        for band in BANDS:
            texts = queries(band)
            print(f"{band} words: {np.mean([engine.search(text).total for text in texts]):,.0f} hits on average")
            check_applied(engine, texts[0])
            times = warm_times(engine, texts)
            for (way, options), ms in zip(WAYS.items(), times, strict=True):
                _, steps, _, read = np.mean(
                    [cold_query(engine.node, text, filled_in(options)) for text in texts[:3]], axis=0
                )
                print(f"  {way:28} {ms:7.2f} ms  {ms / times[0]:5.2f} times   cold: {steps:.1f} steps, {read:.1f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
