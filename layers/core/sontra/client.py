"""A served or deployed engine over HTTP, with the same results as an embedded one."""

import time
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike, fspath
from typing import Any, Self, TypeVar, cast
from urllib.parse import urlencode

import msgspec
import urllib3
from msgspec import Struct

from sontra import limits
from sontra.errors import BadInput, Busy, Forbidden, NotFound, SontraError, Unavailable
from sontra.operations.changes import (
    Added,
    Crawled,
    Deleted,
    Documents,
    Ids,
    MeaningStatus,
    Waited,
    as_json,
    distinct_ids,
    encode_documents,
    not_searchable_within,
)
from sontra.routing.choosing import Chooser
from sontra.routing.latency import Cost
from sontra.routing.reports import Health, RegionCost, describe_region
from sontra.search.options import request_of
from sontra.search.request import SearchRequest
from sontra.search.results import FieldList, Results
from sontra.search.texts.request import DOCUMENT_BUDGET, PASSAGES_BUDGET, DocumentRequest, passage_request
from sontra.search.texts.results import DocumentText, Passages

T = TypeVar("T")

_TIMEOUT = urllib3.Timeout(connect=5, read=30)
_PROBE_TIMEOUT = urllib3.Timeout(total=5)
_CONNECTIONS = 32
_NOTABLE_SECONDS = 0.05
# Once more, because a server may close a kept-alive connection just as it is used. A redirect is not followed,
# so that the key and the token go only to the addresses that the caller named.
_RETRY = urllib3.Retry(total=1, connect=0, redirect=False, respect_retry_after_header=False)
# A change is sent again only after 429, which says that nothing was done.
_RETRY_CHANGE = _RETRY.new(
    total=9, read=0, other=0, status_forcelist=[429], allowed_methods=None, backoff_factor=0.25, raise_on_status=False
)
# Of documents or ids in one request, so that it is stored well within the 29 seconds that AWS allows.
_PIECE_BYTES = 1_000_000
_PIECE_ITEMS = 1000
_LONGEST_POLL_SECONDS = 1.0
_HEADERS = urllib3.make_headers(accept_encoding="gzip", user_agent="sontra-python")
_ERRORS: dict[int, type[SontraError]] = {400: BadInput, 401: Forbidden, 403: Forbidden, 413: BadInput, 414: BadInput}


class _Suggestions(Struct):
    suggestions: list[str]


class _Named(Struct):
    id: str
    page: str = ""
    indexed: bool = False


class _Problem(Struct):
    error: str


class Client:
    """Uses the region that answers it fastest, and the next when that one fails. Threads may share it."""

    def __init__(self, urls: Sequence[str], key: str | None = None, token: str | None = None) -> None:
        if not urls or not all(isinstance(url, str) for url in urls):
            raise BadInput("give the address of each region as an argument, such as https://search.example.com")
        headers = _HEADERS | _bearer(key, "key")
        self._authorization = _bearer(token, "token")
        self._pool = urllib3.PoolManager(num_pools=len(urls), headers=headers, maxsize=_CONNECTIONS)
        self._chooser = Chooser([_checked_url(url) for url in urls], self._probe)
        self._regions: dict[str, str] = {}

    def search(self, query: str, *, profile: str = "", **options: Any) -> Results:
        """Search with the options of `GET /search`."""
        path = "/search?" + urlencode(
            [*_parameters(request_of(query, options)), ("profile", profile)], errors="replace"
        )
        return self._chooser.ask(
            lambda url, waited: self._get(url, _with_waited(path, waited), Results),
            lambda results: results.took_ms,
            _is_from_cut_off_router,
        )

    def passages(self, query: str, *, budget: int = PASSAGES_BUDGET, profile: str = "", **options: Any) -> Passages:
        """As `Engine.passages`."""
        given = _parameters(passage_request(query, budget, options).given)
        path = "/passages?" + urlencode([*given, ("budget", budget), ("profile", profile)], errors="replace")
        return self._chooser.ask(
            lambda url, waited: self._get(url, _with_waited(path, waited), Passages), lambda found: found.took_ms
        )

    def document(self, id: str, *, offset: int = 0, budget: int = DOCUMENT_BUDGET) -> DocumentText:
        """As `Engine.document`."""
        path = "/document?" + urlencode(msgspec.structs.asdict(DocumentRequest(id, offset, budget)))
        return self._chooser.ask(lambda url, waited: self._get(url, _with_waited(path, waited), DocumentText))

    def suggest(self, query: str, limit: int = 8, *, profile: str = "") -> list[str]:
        """Ways to finish a query that is being typed."""
        path = "/suggest?" + urlencode({"q": query, "limit": limit, "profile": profile}, errors="replace")
        return self._chooser.ask(
            lambda url, waited: self._get(url, _with_waited(path, waited), _Suggestions)
        ).suggestions

    def fields(self, *, profile: str = "") -> FieldList:
        """The fields to filter, count and sort by."""
        path = "/fields?" + urlencode({"profile": profile}, errors="replace")
        return self._chooser.ask(lambda url, waited: self._get(url, _with_waited(path, waited), FieldList))

    def add(self, documents: Documents, *, fields: Iterable[str] = ()) -> Added:
        """As `Engine.add`. Many documents go in pieces, all of which are checked before the first is stored."""
        pieces = list(_pieces(encode_documents(documents), "document"))
        named = fields if isinstance(fields, str) else ",".join(fields)
        query = {"fields": named} if named else {}
        if len(pieces) > 1:
            for first, body in pieces:
                self._post("documents/check", body, first=first, **query)
        replies = [_decoded(*self._post("documents", body, **query), Added) for _, body in pieces]
        return sum(replies[1:], replies[0]) if replies else Added(0)

    def delete(self, ids: Ids) -> Deleted:
        """As `Engine.delete`."""
        pieces = list(_pieces([as_json(one, "an id") for one in distinct_ids(ids)], "id"))
        replies = [_decoded(*self._post("documents/delete", body), Deleted) for _, body in pieces]
        return Deleted(sum(reply.accepted for reply in replies), sum(reply.unknown for reply in replies))

    def crawl(
        self, source: str | PathLike[str], *, again: bool = False, separate: bool = False, **options: Any
    ) -> Crawled:
        """As `Engine.crawl`, but of a web address only, and of a private one only with `allow_private`."""
        body = as_json({"location": fspath(source), "options": options, "separate": separate}, "an option")
        named = _decoded(*self._post("sources", body), _Named)
        if again and not named.page:
            self._post("sources/recrawl", source=named.id)
        return cast(Crawled, self._poll(source=named.id, page=named.page, indexed=str(named.indexed).lower()).crawled)

    def wait(self, timeout: float | None = None) -> None:
        """As `Engine.wait`."""
        self._poll(timeout)

    def meaning_on(
        self,
        model: str = "",
        *,
        endpoint: str = "",
        key: str = "",
        send_restricted: bool | None = None,
        wait: bool = True,
    ) -> MeaningStatus:
        """As `Engine.meaning_on`, but only with an endpoint, or with the model that the engine has."""
        chosen = {"model": model, "endpoint": endpoint, "key": key, "send_restricted": send_restricted}
        self._post("meaning/on", as_json(chosen, "an option"))
        if wait:
            self.wait()
        return self.meaning_status()

    def meaning_off(self) -> None:
        self._post("meaning/off")

    def meaning_status(self) -> MeaningStatus:
        return _decoded(*self._post("meaning", method="GET"), MeaningStatus)

    def regions(self) -> list[RegionCost]:
        """Measure every address now. What each costs from here, the one that would be used first."""
        self._chooser.probe_all()
        lines = [describe_region(peer, peer.name) for peer in self._chooser.ranked()]
        return [msgspec.structs.replace(line, name=self._regions.get(line.name, line.name)) for line in lines]

    def close(self) -> None:
        self._pool.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _probe(self, url: str) -> Cost:
        started = time.monotonic()
        health = self._get(url, "/health", Health, _PROBE_TIMEOUT)
        self._regions[url] = health.region
        return Cost(health.processing_ms, (time.monotonic() - started) * 1000)

    def _get(self, url: str, path: str, kind: type[T], timeout: urllib3.Timeout = _TIMEOUT) -> T:
        try:
            reply = self._pool.request("GET", url + path, timeout=timeout, retries=_RETRY, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(f"{url} did not answer: {_cause(error)}") from error
        if reply.status != 200:
            raise _error_of(url, reply)
        return _decoded(url, reply.data, kind)

    def _poll(self, timeout: float | None = None, **what: str) -> Waited:
        ticket, pause, began = "", 0.02, time.monotonic()
        while not (waited := _decoded(*self._post("wait", b"", ticket=ticket, **what), Waited)).done:
            if timeout is not None and time.monotonic() - began >= timeout:
                raise not_searchable_within(timeout)
            ticket, pause = waited.ticket, min(pause * 1.5, _LONGEST_POLL_SECONDS)
            time.sleep(pause)
        return waited

    def _post(self, route: str, body: bytes = b"", *, method: str = "POST", **query: object) -> tuple[str, bytes]:
        """The address that answered, and its reply.

        The next address is tried only if this one took no connection: a change that was sent twice could arrive late,
        and undo a later one.
        """
        if not self._authorization:
            raise Forbidden("this needs the administration token: `sontra.connect(url, token=...)`")
        headers = _HEADERS | self._authorization | {"Content-Type": "application/json"}
        failures = []
        for url in (peer.name for peer in self._chooser.ranked()):
            address = f"{url}/admin/api/{route}?{urlencode(query)}"
            try:
                reply = self._pool.request(
                    method, address, body, headers=headers, timeout=_TIMEOUT, retries=_RETRY_CHANGE, redirect=False
                )
            except urllib3.exceptions.HTTPError as error:
                failures.append(f"{url} did not answer: {_cause(error)}")
                if isinstance(getattr(error, "reason", error), urllib3.exceptions.ConnectTimeoutError):
                    continue
                break
            if reply.status >= 300:
                raise _error_of(url, reply)
            return url, reply.data
        raise Unavailable("; ".join(failures))


def _decoded(url: str, data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Unavailable(f"{url} does not answer as a Sontra engine does: {error}") from error


def _pieces(items: list[bytes], what: str) -> Iterator[tuple[int, bytes]]:
    """JSON lists of the items, each with the number of its first. There is always one."""
    start = size = 0
    for at, item in enumerate(items):
        if len(item) + len(b"[]") >= limits.CALL_PAYLOAD_BYTES:
            limit = f"over HTTP the limit is {limits.CALL_PAYLOAD_BYTES:,}"
            raise BadInput(f"{what} {at + 1}: it has {len(item):,} bytes, and {limit}. `sontra import` takes more")
        if size and (size + len(item) > _PIECE_BYTES or at - start == _PIECE_ITEMS):
            yield start + 1, b"[%b]" % b",".join(items[start:at])
            start, size = at, 0
        size += len(item)
    yield start + 1, b"[%b]" % b",".join(items[start:])


def _is_from_cut_off_router(results: Results) -> bool:
    """It heard no region but its own, so another router may well have the rest."""
    return results.partial and sum(region.status == "ok" for region in results.regions) <= 1


def _with_waited(path: str, waited: float) -> str:
    """The router takes the time that went on others off its deadline. Usually the address stays one a cache knows."""
    return f"{path}&waited_ms={round(waited * 1000)}" if waited >= _NOTABLE_SECONDS else path


def _checked_url(url: str) -> str:
    try:
        parts = urllib3.util.parse_url(url.strip())
    except urllib3.exceptions.LocationParseError:
        parts = urllib3.util.Url()
    if parts.scheme not in ("http", "https") or not parts.host or parts.auth or parts.query or parts.fragment:
        shown = parts._replace(auth=None).url or url
        raise BadInput(f"{shown!r} is not an engine's address. Give one such as https://search.example.com")
    return parts.url.rstrip("/")


def _bearer(secret: str | None, kind: str) -> dict[str, str]:
    secret = (secret or "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise BadInput(f"the {kind} has characters that no {kind} has. Check how it was copied")
    return {"Authorization": f"Bearer {secret}"} if secret else {}


def _parameters(request: SearchRequest) -> Iterator[tuple[str, str]]:
    for name, value in {"q": "", **msgspec.to_builtins(request)}.items():
        if isinstance(value, dict):
            yield from ((name, f"{factor}:{prefix}") for prefix, factor in value.items())
        elif isinstance(value, list | tuple):
            yield from ((name, item) for item in value)
        else:
            yield name, str(value).lower() if isinstance(value, bool) else str(value)


def _cause(error: BaseException) -> str:
    """The innermost reason, such as "Connection refused": the outer ones repeat the address and the query."""
    while error.__cause__:
        error = error.__cause__
    return getattr(error, "strerror", None) or str(error)


def _error_of(url: str, reply: urllib3.BaseHTTPResponse) -> SontraError:
    if reply.status == 429:
        return Busy(f"{url} is busy: status 429, too many requests")
    try:
        problem = msgspec.json.decode(reply.data, type=_Problem).error
    except (msgspec.DecodeError, UnicodeError):
        moved = reply.get_redirect_location()
        problem = f"it has moved to {moved.partition('?')[0]}" if moved else f"status {reply.status}"
        return _ERRORS.get(reply.status, Unavailable)(f"{url} does not answer as a Sontra engine does: {problem}")
    if reply.status == NotFound.status:
        return NotFound(f"{url}: {problem}")
    return _ERRORS[reply.status](problem) if reply.status in _ERRORS else Unavailable(f"{url}: {problem}")
