"""Sontra crawls the sites you name and searches them, with no server to keep alive."""

from importlib import import_module
from os import PathLike, fspath
from typing import TYPE_CHECKING

from sontra.errors import BadInput, Busy, Conflict, Damaged, Forbidden, NewerFormat, NotFound, SontraError, Unavailable

if TYPE_CHECKING:
    from sontra.client import Client
    from sontra.engine import Engine
    from sontra.operations.changes import Added, Crawled, Deleted, MeaningStatus
    from sontra.operations.monitoring.status import Status
    from sontra.routing.reports import RegionCost
    from sontra.search.results import FieldInfo, FieldList, Hit, RegionReport, Results
    from sontra.search.texts.results import DocumentText, Passage, Passages

__all__ = [
    "Added", "BadInput", "Busy", "Client", "Conflict", "Crawled", "Damaged", "Deleted", "DocumentText", "Engine",
    "FieldInfo", "FieldList", "Forbidden", "Hit", "MeaningStatus", "NewerFormat", "NotFound", "Passage", "Passages",
    "RegionCost", "RegionReport", "Results", "SontraError", "Status", "Unavailable", "connect", "open",
]  # fmt: skip

# Each is imported on first use, so that `import sontra` stays quick.
_TYPES = {
    "client": ("Client",),
    "engine": ("Engine",),
    "operations.changes": ("Added", "Crawled", "Deleted", "MeaningStatus"),
    "operations.monitoring.status": ("Status",),
    "routing.reports": ("RegionCost",),
    "search.results": ("FieldInfo", "FieldList", "Hit", "RegionReport", "Results"),
    "search.texts.results": ("DocumentText", "Passage", "Passages"),
}


def open(data: str | PathLike[str] = ".sontra", *, create: bool = False) -> "Engine":
    """The embedded engine in a folder. With `create`, an empty one is made if there is none."""
    from sontra.bootstrap import open_folder

    return open_folder(fspath(data), create=create)


def connect(*urls: str, key: str | None = None, token: str | None = None) -> "Client":
    """A served or deployed engine, by the addresses of one or more of its regions.

    `key` lets it search a private engine, and the administration `token` lets it add, delete, crawl and wait.
    """
    from sontra.client import Client

    return Client(urls, key=key, token=token)


def __getattr__(name: str) -> object:
    for module, names in _TYPES.items():
        if name in names:
            return getattr(import_module(f"sontra.{module}"), name)
    raise AttributeError(f"module 'sontra' has no attribute {name!r}")
