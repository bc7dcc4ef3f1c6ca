"""One page in the browser, from its markup to its snapshot. Each request that it makes is answered or refused here."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
from playwright.async_api import BrowserContext, CDPSession, Error, Page, Route

from sontra import limits
from sontra.crawl.fetch.fetcher import FetchResponse
from sontra.crawl.render.messages import PageRequest, RenderFailure, RenderJob, Snapshot
from sontra.crawl.render.settling import TICK, PageState, Settling
from sontra.extract.labels import one_line
from sontra.threads import in_background

T = TypeVar("T")

WIDTH, HEIGHT, _TALLEST = 1280, 1024, 16_000
_PRELUDE = files(__package__).joinpath("prelude.js").read_text("utf-8")
_GRACE = 5
"""Seconds in which a page whose time has run out must hand over what it has."""
_LONGEST = 600
"""Seconds with the hosts' delays included, which must fit in one run of the function."""
_LOADS = 3
_LONGEST_ERROR = 120
_AT_ONCE = 6
_MOST_ASKED = 5000
_POLICY = "sandbox allow-scripts allow-same-origin; frame-src 'none'; object-src 'none'"
"""No windows, forms, dialogs, downloads or frames."""


class Tab:
    def __init__(self, job: RenderJob) -> None:
        self.has_crashed = asyncio.Event()
        self._job = job
        self._settling = Settling()
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._asking: set[str] = set()
        self._spent = 0.0
        self._loads = self._asked = 0
        self._went_to = self._error = ""

    async def render(self, context: BrowserContext) -> Snapshot:
        await context.add_init_script(_PRELUDE)
        await context.route("**/*", self._answer)
        page = await context.new_page()
        page.on("crash", lambda _: self.has_crashed.set())
        page.on("pageerror", self._note_error)
        work = asyncio.create_task(self._read(page, await context.new_cdp_session(page)))
        try:
            await self._keep_time(work)
            return work.result()
        finally:
            work.cancel()

    def _note_error(self, error: Error) -> None:
        self._error = self._error or one_line(f"{error.name or 'Error'}: {error.message}", _LONGEST_ERROR)

    async def _keep_time(self, work: "asyncio.Task[Snapshot]") -> None:
        began = last = time.monotonic()
        while not (await asyncio.wait([work], timeout=TICK))[0]:
            now = time.monotonic()
            self._spent += 0 if self._job.network.is_pausing and self._settling.pending else now - last
            last = now
            if self.has_crashed.is_set():
                raise RenderFailure("it crashed the browser's tab, or used more memory than is allowed")
            if self._spent > self._job.seconds + min(_GRACE, self._job.seconds):
                raise RenderFailure(f"its scripts did not stop within {self._job.seconds:g} s")
            if now - began > _LONGEST:
                raise RenderFailure(f"its requests, with the host's delay between them, take over {_LONGEST} s")
            if self._asked > _MOST_ASKED or self._loads > _LOADS:
                raise RenderFailure("it makes requests, or reloads itself, without end")

    async def _read(self, page: Page, session: CDPSession) -> Snapshot:
        session.on("Network.requestWillBeSent", lambda event: self._asking.add(event["requestId"]))
        for ending in ("Network.responseReceived", "Network.loadingFailed"):
            session.on(ending, lambda event: self._asking.discard(event["requestId"]))
        await session.send("Network.enable")
        await page.goto(self._job.url, wait_until="commit", timeout=0)
        is_late = not await self._settles(page, session)
        markup = await _evaluate(session, f"__sontra.snapshot({json.dumps(self._job.url)}, {limits.HTML_BYTES})")
        if not isinstance(markup, str):
            raise RenderFailure(f"its content is broken, or larger than the limit of {limits.HTML_BYTES:,} bytes")
        return Snapshot(markup.encode(errors="replace"), self._went_to, is_late, self._error)

    async def _settles(self, page: Page, session: CDPSession) -> bool:
        """False if its time runs out first."""
        is_stretched = False
        while self._spent < self._job.seconds:
            await asyncio.sleep(TICK)
            if (state := await _state_of(session)) is None:
                continue
            # Nothing more is to be expected of a page that has sent its visitor away.
            state = msgspec.structs.replace(state, is_unfinished=False, is_parsing=False) if self._went_to else state
            if not self._settling.is_done(state, bool(self._asking)):
                continue
            if is_stretched or state.lazy_height <= HEIGHT:
                return True
            # Once only, since an endless list grows whenever its end comes into view.
            is_stretched = True
            await page.set_viewport_size({"width": WIDTH, "height": min(state.lazy_height, _TALLEST)})
            await _evaluate(session, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            self._settling.stir()
        return False

    async def _answer(self, route: Route) -> None:
        self._asked += 1
        # The tab may be closed by the time that an answer is ready.
        with suppress(Error):
            request = route.request
            if request.is_navigation_request():
                return await self._navigate(route)
            asked = PageRequest(request.url, request.resource_type, request.method, {}, request.post_data_buffer or b"")
            if not self._job.network.admits(asked):
                return await route.abort("blockedbyclient")
            is_awaited = self._settling.begin(asked.url, asked.body)
            try:
                asked = asked._replace(headers=await request.all_headers())
                async with self._slots:
                    reply = await _on_a_thread(self._job.network.load, asked)
                await _deliver(route, reply)
            finally:
                if is_awaited:
                    self._settling.end()

    async def _navigate(self, route: Route) -> None:
        """The tab stays on its page. To a browser, 204 means that there is nowhere to go."""
        request, job = route.request, self._job
        is_top = request.frame.parent_frame is None
        if is_top and (not self._loads or request.url.partition("#")[0] == job.url.partition("#")[0]):
            self._loads += 1
            self._settling.stir()
            headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": _POLICY}
            headers |= {"set-cookie": job.cookies} if job.cookies else {}
            return await route.fulfill(body=job.markup, headers=headers)
        self._went_to = self._went_to or (request.url if is_top else "")
        return await route.fulfill(status=204)


async def _deliver(route: Route, reply: FetchResponse | None) -> None:
    if reply is None:
        await route.abort("failed")
    else:
        await route.fulfill(status=reply.status, headers=reply.headers, body=reply.body)


async def _state_of(session: CDPSession) -> PageState | None:
    """None while it reloads."""
    with suppress(Error, msgspec.ValidationError):
        return msgspec.convert(await _evaluate(session, "__sontra.state()"), PageState)
    return None


async def _evaluate(session: CDPSession, expression: str) -> Any:
    """Playwright's own `evaluate` counts as a click, which lets a page do more."""
    asked = {"expression": expression, "returnByValue": True, "awaitPromise": True}
    return (await session.send("Runtime.evaluate", asked))["result"].get("value")


def _on_a_thread(job: Callable[[PageRequest], T], request: PageRequest) -> Awaitable[T]:
    """Unlike asyncio's threads, this one does not delay the end of the process."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(job(request))
        except Exception as error:
            future.set_exception(error)

    in_background(run)
    return asyncio.wrap_future(future)
