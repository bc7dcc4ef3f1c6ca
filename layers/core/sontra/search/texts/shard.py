"""The shards' side: finding the records that were asked for, and giving what the caller may see of each."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sontra.index.cache import Cache, Namespace
from sontra.index.parts import ShardCopy
from sontra.index.reading import run_together
from sontra.index.takedowns import names_of
from sontra.records import Record, slot_of
from sontra.search.cpu_budget import CpuBudget
from sontra.search.messages import ShardAnswer, ShardQuery
from sontra.search.periods import day_of
from sontra.search.texts.choosing import PassageChooser
from sontra.search.texts.messages import Excerpt, FoundText, TextQuery
from sontra.search.texts.records import Stored, read_stored
from sontra.search.texts.results import DocumentText
from sontra.search.texts.shown import LONGEST_PASSAGE, USUAL_PASSAGE, end_of_stretch, passages_of, sections_of, text_of

_TITLE_CHARACTERS = 1000
_FEWEST_OFFERED = 4
_PASSAGES: Namespace[tuple[str, int, int], list[Excerpt]] = Namespace()


def read_texts(shard_copies: Sequence[ShardCopy], query: ShardQuery, asked: TextQuery, cache: Cache) -> ShardAnswer:
    budget, chooser, texts = CpuBudget(query.seconds), PassageChooser(query), []
    for stored in _read(shard_copies, list(asked.wanted), cache):
        budget.check()
        record = stored.record
        if not _is_open(record, query, asked.now):
            found = FoundText(record.version)
        elif not record.documents:
            found = FoundText(record.version, record.moved_to)
        elif not record.archived or record.documents[0].snippet_limit is not None:
            found = FoundText(record.version, visible=True, limited=True)
        elif asked.offset is None:
            found = FoundText(record.version, visible=True, excerpts=_best(stored, asked, chooser, cache))
        else:
            found = FoundText(record.version, visible=True, document=_stretch(stored, asked.offset, asked.characters))
        texts.append((record.key, found))
    return ShardAnswer(texts=texts, seconds=query.seconds - budget.left())


def _read(shard_copies: Sequence[ShardCopy], keys: Sequence[str], cache: Cache) -> Iterator[Stored]:
    readings = [
        (shard_copy.store, read_stored(cache, part, own))
        for shard_copy in shard_copies
        if (own := [key for key in keys if shard_copy.slots is None or slot_of(key) in shard_copy.slots])
        for part in shard_copy.parts
    ]
    return (stored for stored in chain(*run_together(readings)) if stored.record.key in keys)


def _is_open(record: Record, query: ShardQuery, now: float) -> bool:
    pages = record.documents[:1]
    return (
        query.rights.may_see(record.audience.current(query.regrouped))
        and {record.key}.union(*map(names_of, pages)).isdisjoint(query.hidden)
        and all(page.expires is None or now < page.expires for page in pages)
    )


def _best(stored: Stored, asked: TextQuery, chooser: PassageChooser, cache: Cache) -> tuple[Excerpt, ...]:
    """The first hit offers twice what the budget holds, the second half of that, and so on."""
    rank = list(asked.wanted).index(stored.record.key) + 1
    most = max(2 * asked.characters // USUAL_PASSAGE // rank, _FEWEST_OFFERED)
    return tuple(chooser.best(_passages(stored, asked.characters, cache), asked.wanted[stored.record.key], most))


def _passages(stored: Stored, characters: int, cache: Cache) -> list[Excerpt]:
    longest, page = min(characters, LONGEST_PASSAGE), stored.record.documents[0]
    if (passages := cache.get(_PASSAGES, (*stored.place, longest))) is None:
        passages = passages_of(sections_of(page, stored.revision), longest)
        cache.put(_PASSAGES, (*stored.place, longest), passages, 2 * len(page.text) + 200 * (len(passages) + 1))
    return passages


def _stretch(stored: Stored, offset: int, characters: int) -> DocumentText:
    page = stored.record.documents[0]
    text = text_of(sections_of(page, stored.revision))
    end = end_of_stretch(text, offset, characters)
    return DocumentText(
        *(page.id, page.url, (stored.revision.title or page.title)[:_TITLE_CHARACTERS], text[offset:end]),
        *(offset, len(text), end if end < len(text) else None),
        language=page.language or None,
        filetype=page.filetype or None,
        date=None if page.date is None else day_of(page.date),
        fields=page.fields,
    )
