"""Building a part from records."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from sontra.index.parts import Pack, Part
from sontra.index.revisions import Revision, revised
from sontra.index.segment.writer import SegmentDocument, write_segment
from sontra.index.store.layout import Keys, hashes_of, weigh
from sontra.index.store.packs import PackLocation
from sontra.index.store.writer import write_record_store
from sontra.index.vectors.keeping import placed, without_spares
from sontra.ports import ObjectStore
from sontra.records import SLOTS, Record
from sontra.text.words import ANALYSER

PART_WEIGHT = 100_000_000
"""The most that is indexed at once, which keeps a function's memory under 1.5 GB."""


def write_part(
    store: ObjectStore,
    located: Sequence[tuple[Record, PackLocation]],
    packs: tuple[Pack, ...],
    new_name: Callable[[], str],
    revisions: Mapping[str, Revision],
) -> Part:
    """The records have distinct keys, and their originals are already in the packs. `revisions` are by key."""
    located = sorted(located, key=lambda pair: pair[0].key)
    records = [record for record, _ in located]
    keys = Keys(
        hashes_of([record.key for record in records]),
        np.array([record.version[0] for record in records]),
        np.array([record.version[1] for record in records]),
        np.array([weigh(record) for record in records]),
    )
    own = {number: revisions[record.key] for number, record in enumerate(records) if record.key in revisions}
    by_kind: dict[tuple[str, bool], list[SegmentDocument]] = defaultdict(list)
    for number, ((record, location), slot) in enumerate(zip(located, (keys.hashes % SLOTS).tolist(), strict=True)):
        documents, audience = record.documents, record.audience
        if number in own:
            documents = (revised(documents[0], own[number]), *documents[1:])
        vectors = list(map(placed, documents))
        if any(vectors):
            records[number] = replace(record, documents=tuple(map(without_spares, record.documents, vectors)))
        for document, own_vectors in zip(documents, vectors, strict=True):
            cached = bool(location.size) and record.archived and not document.page and document.snippet_limit is None
            entry = SegmentDocument(document, number, slot, audience, cached, own_vectors)
            by_kind[document.type, bool(audience.groups)].append(entry)
    segments = tuple(
        write_segment(store, new_name(), sorted(entries, key=lambda entry: entry.document.id))
        for _, entries in sorted(by_kind.items())
    )
    record_store = write_record_store(store, new_name(), records, keys, [location for _, location in located], own)
    extractors = (record.extractor for record, location in located if record.documents and location.size)
    deadlines = (record.documents[0].expires for record in records if record.documents)
    return Part(
        *(record_store, len(records), int(keys.weights.sum()), segments, packs),
        extractor=min(extractors, default=None),
        expires=min(filter(None, deadlines), default=None),
        analyser=ANALYSER,
        field_rules=tuple(sorted({(one.source, one.field_rules) for one in records if one.source and one.documents})),
        sources=tuple(sorted({record.audience for record in records if record.source and not record.is_deletion})),
        scans=tuple(sorted({record.source for record in records if record.scans})),
    )
