"""Reading what hits show. Ids break ties, so all that tie are read, but only those that win a place become hits."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import getitem, itemgetter

import msgspec

from sontra.index.blocks import decoder_of
from sontra.index.cache import Cache
from sontra.index.reading import Reading, read_places
from sontra.index.segment.layout import StoredFields, TextBlock
from sontra.index.segment.reader import Columns, Segment
from sontra.search.messages import Candidate, Order
from sontra.search.periods import day_of
from sontra.search.results import Hit

BestPassage = tuple[TextBlock, int]
"""Its block and its position."""

_TEXT_GROWTH = 5
_STORED_GROWTH = 16
_decode_stored = decoder_of(tuple[msgspec.Raw, ...])
_decode_text = decoder_of(TextBlock)
_SHOWN_ATTRIBUTES = itemgetter("topic", "language", "filetype")
_decode_fields = msgspec.msgpack.Decoder(StoredFields).decode


class Contender(msgspec.Struct, gc=False):
    key: tuple[Order, float, str, str]
    """Its order, its negated score, its id and its page."""
    document: int
    fields: StoredFields
    passage: BestPassage | None


def read_stored_fields(cache: Cache, documents: Iterable[tuple[Segment, int]]) -> Reading[list[StoredFields]]:
    """A block's other documents are not decoded."""
    places, within = [], []
    for segment, document in documents:
        number = bisect_right(firsts := segment.stored_firsts, document) - 1
        places.append((segment.name, *segment.head.stored_fields.spans[number]))
        within.append(document - firsts[number])
    blocks = yield from read_places(cache, places, _decode_stored, _STORED_GROWTH)
    return list(map(_decode_fields, map(getitem, blocks, within)))


def read_passages(cache: Cache, positions: Sequence[tuple[Segment, int]]) -> Reading[list[BestPassage]]:
    places = [
        (segment.name, *segment.head.texts.spans[(bisect_right(segment.text_firsts, position) or 1) - 1])
        for segment, position in positions
    ]
    blocks = yield from read_places(cache, places, _decode_text, _TEXT_GROWTH)
    return list(zip(blocks, map(itemgetter(1), positions), strict=True))


def candidates_of(contenders: Sequence[Contender], columns: Columns, kind: str, region: str) -> list[Candidate]:
    """As yet without their snippets."""
    documents = [one.document for one in contenders]
    labels = [column.labels_of(documents) for column in _SHOWN_ATTRIBUTES(columns.attributes)]
    groups, places, found = columns.groups, columns.places, []
    for one, topic, language, filetype in zip(contenders, *labels, strict=True):
        fields, document = one.fields, one.document
        hit = Hit(
            id=fields.id,
            url=fields.address,
            title=fields.title,
            snippet="",
            highlights=[],
            score=float(f"{-one.key[1]:.9g}"),
            type=kind,
            topic=topic or None,
            language=language or None,
            region=region,
            filetype=filetype or None,
            date=None if fields.date is None else day_of(fields.date),
            page=fields.page,
            cached=fields.cached,
            fields=fields.fields,
        )
        if groups is None or places is None:
            found.append(Candidate(one.key[0], hit))
        else:
            found.append(Candidate(one.key[0], hit, groups.item(document), bool(places.item(document))))
    return found
