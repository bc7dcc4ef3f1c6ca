"""The one place where addresses are parsed, as browsers do (the WHATWG URL standard), and normalised."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import ada_url

from sontra import limits
from sontra.errors import BadInput

_PORTS = {"http": 80, "https": 443, "file": 0}
_PADDING = "".join(map(chr, range(0x21)))
_SCHEME_ALONE = re.compile(r"https?:(?![^?#])", re.IGNORECASE)
_CREDENTIALS = re.compile(r"^(https?://)[^/@]*@")
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)", re.IGNORECASE)
_NOISE = re.compile(
    r"""(?: utm_\w+ | [gd]clid | gclsrc | [gw]braid | gad_source | srsltid | _ga | _gl | fbclid | msclkid | yclid
          | twclid | ttclid | igshid | mc_[ce]id | _hsenc | _hsmi | mkt_tok | (?:pk|mtm)_(?:campaign|source|medium|kwd)
          | zarsrc | jsessionid | phpsessid | aspsessionid\w* | cfid | cftoken | oscsid | zenid ) (?:=.*)?
        # These names also number stories and conference sessions, so the value must look like a random token.
        | (?: sid | sess | sess_?id | session | session[_-]?id ) = (?=.*\d)[\w%,-]{16,}
        | s = [0-9a-f]{32}""",
    re.IGNORECASE | re.VERBOSE,
)


class Address(NamedTuple):
    scheme: str
    host: str
    """An IPv6 address keeps its brackets."""
    port: int
    path: str
    query: str
    """Without the question mark."""

    @property
    def origin(self) -> str:
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.host}{port}"


def normalise(address: str, base: str | None = None) -> str | None:
    """The address in the form that keys a page, or None where it is malformed, too long or not fetchable.

    A `file:` address counts only alone or against a `file:` base, so that no web page can point at the disk.
    """
    # The "#" stays for now, so that a space before it does not count as padding.
    address = "".join(address.strip(_PADDING).partition("#")[:2])
    if len(address) > 2 * limits.URL_BYTES:
        return None
    if base and address[:1] not in ("", "?", "#") and not _SCHEME_ALONE.match(address):
        # Only the base's folder matters now, so that the pages of one folder share their cache entries.
        base = _folder_of(base)
    url = _resolve(address, base)
    return url if url and len(url) <= limits.URL_BYTES else None


def is_route(fragment: str) -> bool:
    """Whether it names one of an application's pages, as /guide and !guide do, and not a place in a page."""
    return fragment.startswith(("/", "!"))


def with_route(address: str, base: str | None = None) -> str | None:
    """`normalise`, keeping a fragment that is a route. The route / is the application's own address."""
    url, fragment = normalise(address, base), address.strip(_PADDING).partition("#")[2].partition("#")[0]
    if not (url and is_route(fragment) and fragment.strip("!/?")):
        return url
    routed = _join(f"#{fragment}", url)
    return routed if 0 < len(routed) <= limits.URL_BYTES else None


def require_address(text: str) -> str:
    """`normalise` for an address that a user gave."""
    if url := normalise(text):
        return url
    if len(text) > 2 * limits.URL_BYTES or _resolve(text, None):
        raise BadInput(f"the address {text[:60]}... is longer than the limit of {limits.URL_BYTES:,} bytes")
    if re.match(r"\s*https?:", text, re.IGNORECASE):
        raise BadInput(f"{text!r} is not a valid address: check its host and port")
    raise BadInput(f"{text!r} is not a web address: it must start with http:// or https://")


@lru_cache(maxsize=1024)
def parts_of(url: str) -> Address:
    """The parts of a normalised address."""
    scheme, _, rest = url.partition("://")
    authority, _, rest = rest.partition("/")
    path, _, query = rest.partition("?")
    host, colon, port = authority.rpartition(":")
    if not colon or authority.endswith("]"):
        return Address(scheme, authority, _PORTS[scheme], f"/{path}", query)
    return Address(scheme, host, int(port), f"/{path}", query)


def file_name(url: str) -> str:
    """The last segment of a normalised address's path, decoded; empty for a folder."""
    return unquote(url.partition("?")[0].rpartition("/")[2])


def extension_of(url: str) -> str:
    _, dot, extension = url.partition("?")[0].rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


@lru_cache(maxsize=64)
def _folder_of(base: str) -> str:
    return _join("./", base) or base


@lru_cache(maxsize=16384)
def _resolve(address: str, base: str | None) -> str | None:
    url = _join(address, base)
    on_disk = base is None or base.startswith("file:")
    if not (url.startswith(("http://", "https://")) or (on_disk and url.startswith("file://"))):
        return None
    url = url.partition("#")[0]
    if "@" in url:
        url = _CREDENTIALS.sub(r"\1", url)
    path, mark, query = url.partition("?")
    if ";" in path or "(" in path:
        path = _SESSION_IN_PATH.sub("", path)
    if not query:
        return path + mark
    # Servers may read a query in any way, so what stays keeps its order and spelling.
    kept = [pair for pair in query.split("&") if not _NOISE.fullmatch(pair)]
    return f"{path}?{'&'.join(kept)}" if kept else path


def _join(address: str, base: str | None) -> str:
    try:
        return ada_url.join_url(base, address) if base else ada_url.URL(address).href
    except ValueError:
        return ""
