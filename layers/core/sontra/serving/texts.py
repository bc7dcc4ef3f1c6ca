"""Passages and documents for an assistant: a search, and one more round in which the shards read their records."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sontra import limits
from sontra.errors import BadInput, NotFound, Unavailable
from sontra.rights import Rights
from sontra.routing.deadline import Deadline
from sontra.schema.fields import Schema
from sontra.search.execute.snippets import at_anchor
from sontra.search.messages import Scoring, ShardQuery
from sontra.search.results import Hit
from sontra.search.texts.messages import FoundText, TextQuery
from sontra.search.texts.request import DocumentRequest, PassageRequest
from sontra.search.texts.results import DocumentText, Passage, Passages
from sontra.serving.router import Router
from sontra.serving.widening import Answered

_NO_WORDS = ShardQuery(Scoring(0.0, (), ()), 0)
_BESIDE_MEANING = 0.8
"""On a hit's other passages, where one matched by meaning."""
_MOST_MOVES = 5


class TextReader(NamedTuple):
    """For one request."""

    router: Router
    rights: Rights
    now: float
    deadline: Deadline

    def passages(self, request: PassageRequest, found: Answered) -> Passages:
        """`found` is the answer to `request.search`."""
        started, results = time.perf_counter(), found.results
        hits = [hit for hit in results.hits if not hit.page] or results.hits
        asked = TextQuery({hit.id: hit.snippet for hit in hits}, self.now, request.budget)
        texts, missing = self._read(asked, found.query) if hits else ({}, [])
        missing = list(dict.fromkeys([*results.missing, *missing]))
        is_sorted = found.query.sort != "relevance" or bool(found.query.fields and found.query.fields.order)
        return Passages(
            results.query,
            _fitting(_offered(hits, texts, is_sorted), request),
            results.total + results.pinned,
            round(results.took_ms + (time.perf_counter() - started) * 1000, 3),
            *(bool(missing), missing, results.did_you_mean, results.corrected, results.meaning),
        )

    def document(self, request: DocumentRequest) -> DocumentText:
        """What is restricted or taken down is refused exactly as what was never there."""
        found = self._find(request)
        if found and found.limited:
            raise NotFound(
                "this page allows no copy of its text, by noarchive or a limit on snippets. Open its address"
            )
        if not (found and (document := found.document)):
            raise NotFound("there is no document with this id")
        if request.offset > document.length:
            raise BadInput(f"offset is {request.offset:,}, but the text has {document.length:,} characters")
        document.fields = Schema(self.router.root().settings.fields).shown(document.fields)
        return document

    def _find(self, request: DocumentRequest) -> FoundText | None:
        """An address may have a section's fragment, or be one from which its page has moved."""
        keys = [request.id]
        keys += [request.id.partition("#")[0]] if "://" in request.id and "#" in request.id else []
        for _ in range(_MOST_MOVES):
            asked = TextQuery(dict.fromkeys(keys, ""), self.now, request.budget, request.offset)
            texts, missing = self._read(asked)
            found = next((one for key in keys if (one := texts.get(key)) and (one.visible or one.moved_to)), None)
            if missing and not found:
                raise Unavailable(f"the document may be in what did not answer: {', '.join(missing)}")
            if not (found and found.moved_to):
                return found
            keys = [found.moved_to]
        return None

    def _read(self, asked: TextQuery, words: ShardQuery = _NO_WORDS) -> tuple[dict[str, FoundText], list[str]]:
        """Each key's newest record. Where a page has changed pools, the others hold a deletion at the same version."""
        query = ShardQuery(words.scoring, 0, words.scored, words.pairs, rights=self.rights, texts=asked)
        answers, _, missing = self.router.ask_shards(query, self.deadline)
        found = [pair for answer in answers for pair in answer.texts]
        found.sort(key=lambda pair: (pair[1].version, pair[1].visible, pair[1].moved_to))
        return dict(found), missing


def _offered(hits: Sequence[Hit], texts: Mapping[str, FoundText], is_sorted: bool) -> Iterator[Passage]:
    """A passage counts by its hit's score, and by its words beside those of its own document and of all the hits.

    A hit counts for no more than the one before it, so that pins and `sort` keep their order.
    """
    most = max((one.score for found in texts.values() for one in found.excerpts), default=0.0)
    best, share = next((hit.score for hit in hits if not hit.pinned), 0.0), 1.0
    for hit in hits:
        share = share if hit.pinned or best <= 0 else min(share, hit.score / best)
        found = texts.get(hit.id)
        if found and found.excerpts:
            for one in found.excerpts:
                own = one.score / found.excerpts[0].score if found.excerpts[0].score else 1.0
                overall = own if hit.pinned or is_sorted or not most else one.score / most
                relevance = (own + 2 * overall) / 3
                if hit.by_meaning:
                    relevance = 1.0 if one.has_snippet else relevance * _BESIDE_MEANING
                passage = _passage(hit, one.text, share * relevance, one.headings)
                passage.section_url = at_anchor(hit.url, one.anchor) if hit.url and one.anchor else None
                yield passage
        elif found and found.visible and not found.limited:
            yield _passage(hit, hit.snippet or hit.title, share, ())
        elif hit.snippet and (found is None or found.visible):
            passage = _passage(hit, hit.snippet, share, [hit.section] if hit.section else [])
            passage.section_url, passage.whole = hit.section_url, False
            yield passage


def _passage(hit: Hit, text: str, score: float, headings: Sequence[str]) -> Passage:
    section = headings[-1] if headings else None
    return Passage(
        hit.id, hit.url, hit.title, section, text, round(score, 6), None, list(headings), hit.date, hit.fields
    )


def _fitting(offered: Iterable[Passage], request: PassageRequest) -> list[Passage]:
    """One that is too long for what is left gives way to later ones. Text that several pages have is given once."""
    chosen, seen, left = list[Passage](), set[str](), request.budget
    for passage in sorted(offered, key=lambda passage: -passage.score):
        is_repeat = len(passage.text) >= limits.LEAST_BUDGET and passage.text in seen
        if len(chosen) < request.limit and len(passage.text) <= left and not is_repeat:
            chosen.append(passage)
            seen.add(passage.text)
            left -= len(passage.text)
    return chosen
