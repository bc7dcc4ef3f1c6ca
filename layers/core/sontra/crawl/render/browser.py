"""One Chromium, driven from a thread of its own. Each page has a fresh context, and so a process that can be lost."""

import asyncio
import os
from concurrent.futures import CancelledError
from contextlib import suppress

import psutil
from playwright.async_api import Browser as Chromium
from playwright.async_api import Error, Playwright, async_playwright

from sontra.crawl.render.chromium import MEMORY_BYTES, launch_options
from sontra.crawl.render.messages import RenderFailure, RenderJob, Snapshot
from sontra.crawl.render.tab import HEIGHT, WIDTH, Tab
from sontra.errors import BadInput
from sontra.threads import in_background

_TABS = min(max(os.cpu_count() or 1, 3), 6)
_WATCH_SECONDS = 0.25
_CLOSING_SECONDS = 10
_SANDBOX_ADVICE = "Its sandbox needs user namespaces. Allow those, or set SONTRA_CHROMIUM_FLAGS=--no-sandbox"


class Browser:
    """Several threads may render at once."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = in_background(self._loop.run_forever)
        self._tabs, self._starting = asyncio.Semaphore(_TABS), asyncio.Lock()
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._work: set[asyncio.Task[object] | None] = set()
        self._refusal = ""

    def render(self, job: RenderJob) -> Snapshot:
        """Raises `RenderFailure`."""
        try:
            return asyncio.run_coroutine_threadsafe(self._render(job), self._loop).result()
        except CancelledError:
            raise RenderFailure("the crawl was stopped") from None

    def close(self) -> None:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(_CLOSING_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _render(self, job: RenderJob, tries: int = 2) -> Snapshot:
        self._work.add(asyncio.current_task())
        try:
            async with self._tabs:
                chromium = await self._running()
                return await _in_new_context(chromium, job)
        except (Error, RenderFailure) as error:
            # Another page may have brought the whole browser down.
            if tries > 1 and self._chromium and not self._chromium.is_connected():
                return await self._render(job, tries - 1)
            raise RenderFailure(str(error).partition("\n")[0]) from None
        finally:
            self._work.discard(asyncio.current_task())

    async def _running(self) -> Chromium:
        async with self._starting:
            if self._refusal:
                raise RenderFailure(self._refusal)
            if not (self._chromium and self._chromium.is_connected()):
                self._playwright = self._playwright or await async_playwright().start()
                try:
                    self._chromium = await self._playwright.chromium.launch(**launch_options())
                except (Error, BadInput) as error:
                    self._refusal = _cannot_start(str(error))
                    raise RenderFailure(self._refusal) from None
                self._work.add(asyncio.create_task(_watch_memory(self._chromium)))
            return self._chromium

    async def _close(self) -> None:
        self._refusal = "the crawl was stopped"
        # Not while it is starting, or the process would be left behind.
        async with self._starting:
            work = [task for task in self._work if task]
            for task in work:
                task.cancel()
        await asyncio.gather(*work, return_exceptions=True)
        with suppress(Error):
            if self._chromium:
                await self._chromium.close()
        if self._playwright:
            await self._playwright.stop()
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)


async def _in_new_context(chromium: Chromium, job: RenderJob) -> Snapshot:
    tab = Tab(job)
    chromium.on("disconnected", lost := lambda _: tab.has_crashed.set())
    context = await chromium.new_context(
        viewport={"width": WIDTH, "height": HEIGHT},
        locale=job.language or None,
        service_workers="block",
        accept_downloads=False,
        reduced_motion="reduce",
    )
    try:
        return await tab.render(context)
    finally:
        chromium.remove_listener("disconnected", lost)
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(context.close(), _CLOSING_SECONDS / 2)


async def _watch_memory(chromium: Chromium) -> None:
    """The limit on a script's heap covers neither its buffers nor its elements, and Chromium bears no `ulimit`."""
    with suppress(Error):
        session = await chromium.new_browser_cdp_session()
        while True:
            for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                with suppress(psutil.Error):
                    _end_if_too_large(psutil.Process(process["id"]))
            await asyncio.sleep(_WATCH_SECONDS)


def _end_if_too_large(process: psutil.Process) -> None:
    # A browser in a container of its own numbers its processes differently.
    if process.memory_info().rss > MEMORY_BYTES and psutil.Process() in process.parents():
        process.kill()


def _cannot_start(message: str) -> str:
    if "sandboxing failed" in message or "No usable sandbox" in message:
        return f"Chromium does not start. {_SANDBOX_ADVICE}"
    said = [line.partition("[err]")[2].strip() for line in message.splitlines() if "[err]" in line]
    return f"Chromium does not start: {said[-1] if said else message.splitlines()[0]}"
