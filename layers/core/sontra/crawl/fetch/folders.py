"""A local folder, read as if it were a site."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sontra import limits
from sontra.crawl.fetch.fetcher import FetchFailure, FetchRequest, FetchResponse
from sontra.crawl.policy.scope import UNESCAPED
from sontra.extract.addresses import normalise
from sontra.extract.sniffing import may_be_scan, size_limit, worth_fetching
from sontra.ledger.sources import Source
from sontra.text.media_types import media_type_for

_INDEX = "index.html"
_OF_AN_ENGINE = ("buckets", "engine.json", "ledger.sqlite")


class FolderFetcher:
    def __init__(self, source: Source) -> None:
        self._root = Path(source.location)
        self._address = source.start
        self._first = source.first
        self._public = bool(source.options.base_url)
        self._reads_scans = source.options.ocr
        self._holds_engine = cache(_holds_engine)

    def fetch(self, request: FetchRequest) -> FetchResponse | FetchFailure:
        # An unmounted disk or a build in progress is an outage, not the removal of every page.
        if not self._root.is_dir():
            return FetchFailure("unreachable", f"the folder {self._root} does not exist")
        try:
            return self._listing() if request.url == self._first else self._file(request)
        except (FileNotFoundError, NotADirectoryError):
            return FetchResponse(404)
        except PermissionError as error:
            return (
                FetchFailure("unreadable", f"it cannot be read: {error}")
                if request.url == self._first
                else FetchResponse(403)
            )
        except (OSError, ValueError, RuntimeError) as error:
            return FetchFailure("unreadable", f"it cannot be read: {error}")

    def address_of(self, hostname: str) -> str:
        return hostname

    def _file(self, request: FetchRequest) -> FetchResponse | FetchFailure:
        relative = os.fsdecode(unquote_to_bytes(request.url.removeprefix(self._address).partition("?")[0]))
        path = (self._root / relative / (_INDEX if request.url.endswith("/") else "")).resolve()
        if not request.url.startswith(self._address) or not self._may_read(path):
            return FetchResponse(404)
        stamp = _stamp(path)
        if request.headers.get("If-None-Match") == stamp:
            return FetchResponse(304)
        content_type = media_type_for(path.suffix)
        limit = request.limit or size_limit(content_type, request.url) or limits.DOCUMENT_BYTES
        if path.stat().st_size > limit and not request.cut:
            return FetchFailure("too_large", f"it is larger than the limit of {limit:,} bytes")
        with path.open("rb") as file:
            return FetchResponse(200, {"etag": stamp, "content-type": content_type}, file.read(limit))

    def _listing(self) -> FetchResponse:
        """A line for each file: its address, and when it last changed."""
        lines = []
        for path in self._files():
            relative = path.relative_to(self._root).as_posix()
            if self._public and path.name == _INDEX:
                relative = relative.removesuffix(_INDEX)
            url = normalise(self._address + quote(os.fsencode(relative), UNESCAPED))
            if url and (worth_fetching(url) or (self._reads_scans and may_be_scan(url))):
                lines.append(f"{url} {path.stat().st_ctime}\n")
        return FetchResponse(200, body="".join(lines).encode())

    def _files(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self._root):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            folders[:] = [name for name in folders if not self._is_an_engines(Path(folder, name))]
            # A site's build may leave a compressed copy beside each file.
            listed = set(names) - {f"{name}.gz" for name in names}
            for path in (Path(folder, name) for name in sorted(listed) if not name.startswith((".", "~$"))):
                is_robots = path == self._root / "robots.txt"
                if self._may_read(path.resolve()) and not is_robots:
                    yield path

    def _may_read(self, path: Path) -> bool:
        return path.is_relative_to(self._root) and path.is_file() and not self._is_an_engines(path)

    def _is_an_engines(self, path: Path) -> bool:
        """An engine's data has restricted text and credentials. In the source's own folder, the rest is read."""
        steps = path.relative_to(self._root).parts
        if steps and steps[0] in _OF_AN_ENGINE and self._holds_engine(self._root):
            return True
        return any(
            self._holds_engine(self._root.joinpath(*steps[:end])) for end in range(1, len(steps) + path.is_dir())
        )


def listed_files(listing: bytes) -> Iterator[tuple[str, int]]:
    for line in listing.decode().splitlines():
        url, _, changed = line.rpartition(" ")
        yield url, int(float(changed))


def _holds_engine(folder: Path) -> bool:
    """Two of its three parts, since a site may have one of these names and an engine may have lost one."""
    return sum(os.path.lexists(folder / name) for name in _OF_AN_ENGINE) > 1


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
