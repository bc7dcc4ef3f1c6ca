"""Which addresses belong to a source."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes

from sontra.errors import BadInput
from sontra.extract.addresses import extension_of, file_name, normalise, parts_of
from sontra.extract.sniffing import may_be_scan, worth_fetching
from sontra.ledger.sources import Source
from sontra.ledger.urls import Role, host_of
from sontra.records import Document

_ELSEWHERE = "its host is outside the source's scope"
_DOCUMENTS = frozenset({"pdf", "doc", "docx", "xls", "xlsx", "pptx", "odt", "ods", "odp", "rtf", "epub", "mht"})
_ALSO_NAMES = ("js", "map", "class")
"""Pages end so too, as /wiki/Node.js and /api/Array.map do, and only the reply can tell."""
_MOST_REPEATS = 3
_SLASHES = re.compile(r"(?<!:)[/\\]+")
UNESCAPED = "/!$&'()*+,;=:@[]"
"""What browsers leave as it is in a path, so that a file has the address that links give it."""
LONGEST_HOST = 260
"""With its port. DNS allows no longer one, and it is part of the ledger's keys."""


class Scope:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.options = source.options
        self._start = parts_of(source.start)
        self._host = host_of(source.start)
        self._domain = self._start.host.removeprefix("www.")
        whole_host = self.options.scope != "folder" and not source.folder
        self.folder = "/" if whole_host else self._start.path[: self._start.path.rfind("/") + 1]
        self._overlaps = [Scope(other) for other in source.overlaps]
        self._rivals = [Scope(other) for other in source.rivals]

    @property
    def narrowness(self) -> tuple[int, ...]:
        """Of sources with different groups, the narrowest gets a page. Between equals, it stays restricted."""
        options = self.options
        rules = (options.max_depth == 0, bool(options.include), bool(options.groups))
        return (options.scope != "domain", len(self.folder), *rules, self.source.serial)

    def role_for(self, url: str, role: Role) -> Role:
        """A link that leaves the scope may still be a document that the source takes along."""
        if role == "page" and self.options.linked_documents and not self.inside(url):
            return "document" if extension_of(url) in _DOCUMENTS or (self.options.ocr and may_be_scan(url)) else role
        return role

    def objection(self, url: str, role: Role = "page") -> str:
        """The rule that keeps an address out; empty if none does."""
        if url == self.source.first or url in self.source.former:
            return ""
        if objection := self._misplaced(url, role) or self._unwanted(url, role):
            return objection
        rival = self.rival_for(url, role)
        return _claimed_by(rival) if rival else ""

    def covers(self, url: str) -> bool:
        """Whether the source's groups are meant for an address, be it excluded or not."""
        if self.options.max_depth == 0 and not self.source.folder:
            return self._spelt(url) in map(self._spelt, (self.source.start, self.source.location))
        include = self.options.include
        return self.reaches(url) and (not include or any(first_match(include, one) for one in (url, self._spelt(url))))

    def reaches(self, url: str) -> bool:
        """`spans`, and for a restricted source under every spelling that a server may take for the same path."""
        return self.is_site_of(url) and self._spelt(f"{parts_of(url).path}/").startswith(self._spelt(self.folder))

    def strays_to(self, url: str) -> bool:
        """Whether it starts at a name such as /staff, which may well be a folder's, and the address is not under it."""
        path = self._start.path
        if self.options.scope != "folder" or path.endswith("/") or extension_of(path) or self._start.query:
            return False
        return not self._spelt(f"{parts_of(url).path}/").startswith(self._spelt(f"{path}/"))

    def leaves_to(self, other: "Scope", url: str) -> bool:
        """A source that was set apart at /staff leaves the rest of the folder to the one that had it."""
        return self.folder == other.folder and self.source.serial > other.source.serial and self.strays_to(url)

    def _spelt(self, address: str) -> str:
        if not self.options.groups:
            return address
        return _SLASHES.sub("/", unicodedata.normalize("NFC", unquote(address)).casefold())

    def rival_for(self, url: str, role: Role = "page") -> Source | None:
        """The source with other groups that has the better right to an address."""
        rivals = [other for other in self._rivals if other._outranks(self, url, role)]
        return max(rivals, key=lambda other: other.narrowness).source if rivals else None

    def _outranks(self, other: "Scope", url: str, role: Role) -> bool:
        address = self.address_for(other.source, url) or ("" if self.source.folder else url)
        if role not in ("page", "document", "asset") or not (address and self.covers(address)):
            return False
        if self.source.folder and other.source.folder and self.source.location != other.source.location:
            inner, outer = Path(self.source.location), Path(other.source.location)
            if inner.is_relative_to(outer) or outer.is_relative_to(inner):
                return inner.is_relative_to(outer)
        if self.leaves_to(other, url):
            return False
        is_outside = not other.inside(url) if role == "document" else role == "page" and not other.reaches(url)
        return self.narrowness > other.narrowness or is_outside or other.leaves_to(self, url)

    def has_host(self, url: str) -> bool:
        host = host_of(url)
        if self.options.scope != "domain" or self.source.folder:
            return host == self._host and url.startswith("file:") == (self._start.scheme == "file")
        return f".{parts_of(url).host}".endswith(f".{self._domain}") and len(host) <= LONGEST_HOST

    def trusts(self, url: str) -> bool:
        """Whether the source's own headers may be sent there: never elsewhere, and never with less encryption."""
        own = self.has_host(url) or any(host_of(url) == host_of(former) for former in self.source.former)
        return own and (url.startswith("https:") or self.source.location.startswith("http:"))

    def inside(self, url: str) -> bool:
        return self.has_host(url) and f"{parts_of(url).path}/".startswith(self.folder)

    def is_site_of(self, url: str) -> bool:
        """With or without www, since a source may yet be redirected from one to the other."""
        return self.has_host(url) or host_of(url).removeprefix("www.") == self._host.removeprefix("www.")

    def spans(self, url: str) -> bool:
        return self.is_site_of(url) and f"{parts_of(url).path}/".startswith(self.folder)

    def exclusion(self, url: str) -> str:
        """The exclude pattern that keeps an address out, in words: its own, or that of a source that overlaps it."""
        if pattern := first_match(self.options.exclude, url):
            return f"it matches the exclude pattern {pattern}"
        for other, address in self.overlapping(url):
            if pattern := first_match(other.options.exclude, address):
                return f"it matches the exclude pattern {pattern} of {other.location}"
        return ""

    def without_excluded_media(self, documents: tuple[Document, ...]) -> tuple[Document, ...]:
        """A page's documents. Its images and videos have addresses of their own, which the patterns cover too."""
        return (*documents[:1], *(one for one in documents[1:] if not self.exclusion(one.id)))

    def overlapping(self, url: str) -> Iterator[tuple[Source, str]]:
        """The other sources that cover an address, each with the address that it has there."""
        for other in self._overlaps:
            if address := other.address_for(self.source, url):
                yield other.source, address

    def address_for(self, other: Source, url: str) -> str:
        """What another source's address is here; empty if it lies outside. Two folders may name a file differently."""
        path = Scope(other).path_of(url) if self.source.folder and other.folder else None
        if path and path.is_relative_to(self.source.location):
            return self.address_of(path, folder=url.endswith("/"))
        return url if self.spans(url) else ""

    def path_of(self, url: str) -> Path | None:
        """The file that an address of a folder source stands for."""
        if not url.startswith(self.source.start):
            return None
        relative = unquote_to_bytes(url.removeprefix(self.source.start).partition("?")[0])
        return None if b"\0" in relative else Path(self.source.location, os.fsdecode(relative).lstrip("/"))

    def address_of(self, path: Path, folder: bool = False) -> str:
        """The address of a file or subfolder of a folder source."""
        relative = "/".join((*path.relative_to(self.source.location).parts, *[""] * folder))
        if path.name == "index.html" and not self.source.start.startswith("file:"):
            relative = relative.removesuffix(path.name)
        address = self.source.start + quote(os.fsencode(relative), UNESCAPED)
        return normalise(address) or address

    def _misplaced(self, url: str, role: Role) -> str:
        if role == "document":
            return "" if self.options.linked_documents and len(host_of(url)) <= LONGEST_HOST else _ELSEWHERE
        if not self.has_host(url) or role == "folder":
            return _ELSEWHERE
        # Sitemaps, images and styles serve a whole site, so they are seldom in the folder.
        if (role in ("page", "feed") or self.source.folder) and not self.inside(url):
            return f"it is outside the folder {self.folder}"
        return ""

    def _unwanted(self, url: str, role: Role) -> str:
        if exclusion := self.exclusion(url):
            return exclusion
        if role == "asset":
            return "" if self.options.keep_assets else "the source keeps no images or styles"
        if role not in ("page", "document"):
            return ""
        if "#" in url and not self.options.renders:
            return "it is a route within an application, and the source does not render (--render)"
        if self.options.include and not first_match(self.options.include, url):
            return "it matches no include pattern"
        for other, address in self.overlapping(url):
            if other.options.include and not first_match(other.options.include, address):
                return f"it matches no include pattern of {other.location}"
        if self.source.folder and file_name(url) == "sontra.toml":
            return "it is Sontra's own configuration, which may hold credentials"
        if not worth_fetching(url) and (objection := self._textless(url)):
            return objection
        return "" if self.source.folder else _repeating(url)

    def _textless(self, url: str) -> str:
        if may_be_scan(url):
            return "" if self.options.ocr else "it is a picture, and the source does not read scans (--ocr)"
        is_name = not self.source.folder and extension_of(url) in _ALSO_NAMES
        return "" if is_name else "files of its type hold no text to read"


def _claimed_by(rival: Source) -> str:
    place = rival.location.partition("?")[0]
    if rival.withheld:
        return f"it belonged to {place}, which was restricted. To publish it, crawl that with --separate --public"
    return f"it belongs to {place}, which has other groups"


def moved_start(start: str, target: str) -> str | None:
    """Where the scope goes when its start address redirects; None unless that is the same site."""
    old, new = parts_of(start), parts_of(target)
    secured = (old.scheme, new.scheme) == ("http", "https")
    if old.host.removeprefix("www.") != new.host.removeprefix("www.") or not (secured or old.port == new.port):
        return None
    if new.path in (old.path, f"{old.path}/"):
        return target if (old.origin, old.path) != (new.origin, new.path) else None
    # A front page that forwards to /en/welcome does not narrow the scope to /en/.
    return new.origin + start[len(old.origin) :] if old.origin != new.origin else None


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Text found anywhere in an address, where `*` is anything; or after `re:`, a regular expression."""
    if pattern.startswith("re:"):
        try:
            return re.compile(pattern[3:])
        except re.error as error:
            raise BadInput(f"the pattern {pattern!r} is not a regular expression: {error}") from None
    if not pattern.strip() or pattern.startswith(("^", ".*")) or "\\" in pattern:
        raise BadInput(f"the pattern {pattern!r} is not text with `*`. Write a regular expression as 're:{pattern}'")
    *pieces, last = map(re.escape, unicodedata.normalize("NFC", pattern).removesuffix("$").split("*"))
    is_ending = pattern.endswith("$") or (pattern.startswith("*.") and pattern[2:].isalnum())
    # Each piece takes its first occurrence and is never tried again, which keeps matching linear.
    return re.compile("^" + "".join(f"(?>.*?{piece})" for piece in pieces) + f".*?{last}" + (r"(\?|$)" * is_ending))


def first_match(patterns: tuple[str, ...], url: str) -> str:
    # A Mac stores the accents of a file's name apart from their letters, where a keyboard types them joined.
    spellings = {url, unquote(url), unicodedata.normalize("NFC", unquote(url))} if patterns else set()
    return next((pattern for pattern in patterns if any(map(compile_pattern(pattern).search, spellings))), "")


def _repeating(url: str) -> str:
    segments = url.partition("?")[0].split("/")[3:]
    if len(segments) <= _MOST_REPEATS:
        return ""
    segment, count = Counter(segments).most_common(1)[0]
    limit = _MOST_REPEATS * (2 if segment.isdigit() else 1)
    return f"its path repeats /{segment}/ {count} times, as a loop of relative links does" if count > limit else ""
