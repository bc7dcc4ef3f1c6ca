"""An engine as a program or the command line holds it, embedded or deployed."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Self

from sontra.errors import SontraError
from sontra.node import Node
from sontra.operations.changes import (
    Added,
    Crawled,
    Deleted,
    Documents,
    Ids,
    MeaningStatus,
    as_json,
    distinct_ids,
    encode_documents,
    not_searchable_within,
)
from sontra.routing.deadline import Deadline
from sontra.search.options import request_of
from sontra.search.results import FieldList, Results
from sontra.search.texts.request import DOCUMENT_BUDGET, PASSAGES_BUDGET, DocumentRequest, passage_request
from sontra.search.texts.results import DocumentText, Passages
from sontra.serving.callers import rights_for
from sontra.threads import CompletionQueue

if TYPE_CHECKING:
    from sontra.operations.monitoring.status import Status
    from sontra.serving.router import Router
    from sontra.serving.texts import TextReader


class Engine:
    """Threads may share it. Searching and changing are each imported on first use, since neither needs the other."""

    def __init__(self, node: Node, node_of: Callable[[str], Node], close: Callable[[], None]) -> None:
        self.node = node
        """The region that this process speaks through."""
        self.node_of = node_of
        self.close = close
        self._expired = 0

    @cached_property
    def router(self) -> "Router":
        from sontra.serving.wiring import build_router

        return build_router(self.node)

    def search(
        self,
        query: str,
        *,
        profile: str = "",
        groups: str | Iterable[str] = (),
        all_groups: bool = False,
        **options: Any,
    ) -> Results:
        """Search with the options of `GET /search`, in what is public and what a member of `groups` may see."""
        self._withdraw_expired()
        return self.router.search(request_of(query, options), profile, rights=rights_for(groups, all_groups))

    def passages(
        self,
        query: str,
        *,
        budget: int = PASSAGES_BUDGET,
        profile: str = "",
        groups: str | Iterable[str] = (),
        all_groups: bool = False,
        **options: Any,
    ) -> Passages:
        """The best whole passages, up to `limit` of them and `budget` characters in all, with a search's options."""
        request, reader = passage_request(query, budget, options), self._reader(groups, all_groups)
        found = self.router.answer(request.search, profile, reader.deadline, rights=reader.rights)
        return reader.passages(request, found)

    def document(
        self,
        id: str,
        *,
        offset: int = 0,
        budget: int = DOCUMENT_BUDGET,
        groups: str | Iterable[str] = (),
        all_groups: bool = False,
    ) -> DocumentText:
        """Up to `budget` characters of a document's text. Raises `NotFound` if there is none that may be shown."""
        return self._reader(groups, all_groups).document(DocumentRequest(id, offset, budget))

    def suggest(
        self,
        query: str,
        limit: int = 8,
        *,
        profile: str = "",
        groups: str | Iterable[str] = (),
        all_groups: bool = False,
    ) -> list[str]:
        """Ways to finish a query that is being typed."""
        self._withdraw_expired()
        return self.router.suggest(query, limit, profile, rights=rights_for(groups, all_groups))

    def fields(self, *, profile: str = "", groups: str | Iterable[str] = (), all_groups: bool = False) -> FieldList:
        """The fields to filter, count and sort by."""
        return self.router.fields(profile, rights=rights_for(groups, all_groups))

    def add(self, documents: Documents, *, fields: Iterable[str] = ()) -> Added:
        """Add or replace documents, given as the objects of an import file. With one bad document, none is added.

        They are stored durably on return, and searchable after `wait`. The members that `fields` names are kept as
        fields, by later calls too.
        """
        from sontra.extract.imports.findings import Findings
        from sontra.extract.imports.naming import columns_named
        from sontra.operations.importing import add_documents

        findings, items = Findings(), map(json.loads, encode_documents(documents))
        return Added.of(add_documents(self.node, items, findings, columns_named(fields)), findings)

    def delete(self, ids: Ids) -> Deleted:
        """Delete documents by id, with their stored text. They are out of the results after `wait`."""
        from sontra.extract.imports.findings import Findings
        from sontra.operations.importing import delete_documents

        findings = Findings()
        return Deleted(delete_documents(self.node, distinct_ids(ids), findings), findings.unknown)

    def crawl(
        self, source: str | PathLike[str], *, again: bool = False, separate: bool = False, **options: Any
    ) -> Crawled:
        """Crawl a site, a folder or a page of a known source, as `sontra crawl` does, until it is searchable."""
        from sontra.operations.sources.managing import add_or_refresh, recrawl_source
        from sontra.operations.sources.refreshing import Page
        from sontra.operations.waiting import finish_crawl

        changes = json.loads(as_json(options, "an option"))
        named = add_or_refresh(self.node, fspath(source), changes, typed=True, separate=separate)
        if isinstance(named, Page):
            return finish_crawl(self.node, named.source.id, "" if named.subfolder else named.url, named.indexed)
        if again:
            recrawl_source(self.node, named.id)
        return finish_crawl(self.node, named.id)

    def wait(self, timeout: float | None = None) -> None:
        """Return when all that was added or deleted before shows in every region, with its final ranking and vectors.

        After `timeout` seconds it raises `Unavailable`, and the work goes on.
        """
        from sontra.operations.upkeep import quietly, settle

        settling: CompletionQueue[None] = CompletionQueue()
        (settling.run if timeout is None else settling.start)(partial(settle, embedding=quietly), self.node)
        settling.take(timeout or 0)
        if settling.pending:
            raise not_searchable_within(timeout or 0)

    def meaning_on(
        self,
        model: str | PathLike[str] = "",
        *,
        endpoint: str = "",
        key: str = "",
        send_restricted: bool | None = None,
        wait: bool = True,
    ) -> MeaningStatus:
        """Search by meaning too, as after `sontra meaning on`. With `wait`, it returns when all is embedded."""
        from sontra.operations.config.meaning import choose_model, turn_on

        turn_on(self.node, choose_model(self.node, fspath(model), endpoint, key, send_restricted))
        if wait:
            self.wait()
        return self.meaning_status()

    def meaning_off(self) -> None:
        from sontra.operations.config.meaning import turn_off

        turn_off(self.node)

    def meaning_status(self) -> MeaningStatus:
        from sontra.operations.monitoring.meaning import meaning_status

        return meaning_status(self.node)

    def status(self) -> "Status":
        from sontra.operations.monitoring.status import read_status

        return read_status(self.node)

    def _reader(self, groups: str | Iterable[str], all_groups: bool) -> "TextReader":
        from sontra.serving.texts import TextReader

        self._withdraw_expired()
        return TextReader(self.router, rights_for(groups, all_groups), self.node.clock.now(), Deadline())

    def _withdraw_expired(self) -> None:
        """An embedded engine may have no upkeep running. One that cannot be written is still searched."""
        if self.node.platform.has_schedule:
            return
        manifests, now = self.router.root().manifests.values(), self.node.clock.now()
        passed = [part.expires for one in manifests for part in one.parts if part.expires and part.expires <= now]
        if max(passed, default=0) > self._expired:
            from sontra.operations.upkeep import settle

            self._expired = max(passed)
            with suppress(SontraError, OSError):
                settle(self.node)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
