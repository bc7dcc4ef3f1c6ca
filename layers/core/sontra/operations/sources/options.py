"""Checking a source's location and options, as the command line, sontra.toml and the console give them."""

import re
import ssl
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from ipaddress import ip_network
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from sontra.crawl.policy.coverage import extraction_of
from sontra.crawl.policy.scope import LONGEST_HOST, compile_pattern
from sontra.errors import BadInput
from sontra.extract.addresses import normalise, require_address
from sontra.extract.fields.rules import checked_rules
from sontra.extract.imports.naming import split_names
from sontra.extract.selectors import check_selectors
from sontra.ledger.sources import Source, SourceOptions
from sontra.ledger.urls import host_of
from sontra.operations.durations import seconds_in
from sontra.operations.invalid import explain_invalid
from sontra.rights import read_groups

_LISTS = ("include", "exclude", "sitemaps", "keep", "drop", "allow_networks", "regions", "render_hosts")
CUMULATIVE = ("include", "exclude", "keep", "drop", "headers", "fields")
"""The options that add up. `remove_NAME` takes entries out of one."""
_LOGIN = re.compile(r"\s*https?:[/\\]*[^/\\?#]*@", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")
_SCHEME = re.compile(r"\s*(?:[a-z][a-z0-9+.-]+://|https?:)", re.IGNORECASE)
_OPTIONS_BYTES = 300_000


class Location(NamedTuple):
    name: str
    """A normalised address, or a folder's absolute path."""
    folder: bool


def is_address(text: str) -> bool:
    return bool(_SCHEME.match(text))


def locate(text: str) -> Location:
    if is_address(text):
        url = require_address(text)
        if url.startswith("file:"):
            raise BadInput(f"{text!r} is not a web address. Name a local folder by its path")
        if len(host_of(url)) > LONGEST_HOST:
            raise BadInput(f"the host of {url[:60]}... is longer than a host name can be")
        if _LOGIN.match(text):
            raise BadInput(f"the address of {url} holds a login. Give it as an Authorization header (--header) instead")
        return Location(url, False)
    path = Path(text).expanduser()
    if text and path.is_dir():
        return Location(str(path.resolve()), True)
    if text and path.exists():
        raise BadInput(
            f"{text!r} is a file, but a source is a URL or a folder. `sontra import` reads JSON Lines, "
            "CSV, XLSX and WARC"
        )
    raise BadInput(f"{text!r} is neither a folder nor a web address, which starts with http:// or https://")


def start_of(location: Location, options: SourceOptions) -> str:
    if not location.folder:
        return location.name
    start = options.base_url or require_address(Path(location.name).as_uri())
    return start.removesuffix("/") + "/"


def changed_options(before: SourceOptions, changes: Mapping[str, object], location: Location) -> SourceOptions:
    """`before` with the changes, all checked. None puts an option back to its default."""
    given = {name: _spelled_out(name, value) for name, value in changes.items()}
    try:
        fields = {name: value for name, value in (asdict(before) | given).items() if value is not None}
        options = msgspec.convert(fields, SourceOptions, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(explain_invalid(error)) from None
    if options.base_url:
        if not location.folder:
            raise BadInput(f"`base_url` gives a folder its public address, but {location.name} is no folder")
        options = replace(options, base_url=require_address(options.base_url).partition("?")[0])
    options = replace(options, render_hosts=tuple(dict.fromkeys(_hosts_in(options.render_hosts))))
    if changes.get("render") is False and "render_all" not in changes:
        options = replace(options, render_all=False)
    _check(options)
    return options


def amended_options(before: SourceOptions, changes: Mapping[str, object], location: Location) -> SourceOptions:
    """`changed_options`, where patterns, selectors, fields and headers add to those that are there."""
    given = changed_options(before, without_removals(changes), location)
    amended: dict[str, object] = {}
    if before.groups and changes.get("groups", ()) is None:
        raise BadInput("an empty `groups` makes nothing public. For that, give --public (`groups = []` elsewhere)")
    for name in ("include", "exclude", "keep", "drop"):
        had, removed = getattr(before, name), removals(changes, name)
        kept = [entry for entry in had if entry not in removed]
        if unknown := [entry for entry in removed if entry not in had]:
            raise BadInput(f"`{name}` of {location.name} has no {unknown[0]!r}; it has {list(had) or 'nothing'}")
        # An empty value is what a script passes for a variable that was never set.
        if kept and name in changes and changes[name] is None:
            raise BadInput(
                f"an empty `{name}` takes nothing out. To take out {kept[0]!r}, name it with --remove-{name} "
                f"(`remove_{name}` in the API)"
            )
        amended[name] = tuple(dict.fromkeys([*kept, *(getattr(given, name) if name in changes else ())]))
    amended["headers"] = _amended_headers(before.headers, given.headers, changes)
    amended["fields"] = _amended_fields(before.fields, given.fields if "fields" in changes else {}, changes)
    options = replace(given, **amended)
    _check(options)
    return options


def differences(before: SourceOptions, after: SourceOptions) -> list[str]:
    return [name for name, value in asdict(before).items() if value != getattr(after, name)]


def without_removals(changes: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in changes.items() if name not in [f"remove_{one}" for one in CUMULATIVE]}


def removals(changes: Mapping[str, object], name: str) -> list[str]:
    given = changes.get(f"remove_{name}") or []
    try:
        entries = msgspec.convert([given] if isinstance(given, str) else given, list[str])
    except msgspec.ValidationError:
        raise BadInput(f"`remove_{name}` must be a list of text") from None
    return split_names(entries) if name == "fields" else entries


def _amended_headers(had: dict[str, str], given: dict[str, str], changes: Mapping[str, object]) -> dict[str, str]:
    """An empty value takes all of them out, which publishes nothing."""
    removed = {name.strip().lower() for name in removals(changes, "headers")}
    if not removed <= {name.lower() for name in had}:
        raise BadInput(f"the source has no such header to take out; it has {', '.join(had) or 'none'}")
    if "headers" in changes and not given:
        return {}
    added = given if "headers" in changes else {}
    removed |= {name.lower() for name in added}
    return {name: value for name, value in had.items() if name.lower() not in removed} | added


def _amended_fields(had: dict[str, str], given: dict[str, str], changes: Mapping[str, object]) -> dict[str, str]:
    """Naming a field again without a rule leaves it the one that it has."""
    removed = set(removals(changes, "fields"))
    if unknown := removed - had.keys():
        raise BadInput(f"the source has no field {min(unknown)!r} to take out; it has {', '.join(had) or 'none'}")
    kept = {name: rule for name, rule in had.items() if name not in removed}
    return checked_rules(kept | {name: rule or kept.get(name, "") for name, rule in given.items()})


def _spelled_out(name: str, value: object) -> object:
    known = SourceOptions.__struct_fields__
    if name not in known:
        close = "".join(f". Did you mean `{match}`?" for match in get_close_matches(name, known, 1))
        raise BadInput(f"a source has no option `{name}`{close}")
    if name == "groups" and isinstance(value, str | list | tuple):
        return read_groups([value] if value == "" else value)
    if name == "fields" and value is not None:
        return checked_rules(value)
    if not isinstance(value, str):
        return str(value) if name == "name" and isinstance(value, int) else value
    if name in _LISTS:
        return [part.strip() for part in (value.split(",") if name == "regions" else [value]) if part.strip()]
    if name in ("delay", "timeout", "reread"):
        return seconds_in(name, value)
    return value.strip().lower() if name in ("scope", "order") else value


def _hosts_in(entries: tuple[str, ...]) -> Iterator[str]:
    """People paste a whole address, or list several with commas."""
    for entry in " ".join(entries).replace(",", " ").split():
        name = entry.removeprefix("*.")
        url = normalise(name if is_address(name) else f"https://{name.removeprefix('//')}")
        if not (url and url.startswith("http")) or "*" in name:
            raise BadInput(f"`render_hosts`: {entry!r} is not a host, such as cdn.example.com or *.example.com")
        yield entry.removesuffix(name) + host_of(url)


def _check(options: SourceOptions) -> None:
    for pattern in (*options.include, *options.exclude):
        compile_pattern(pattern)
    if any(map(_LOGIN.match, options.sitemaps)):
        raise BadInput("an address in `sitemaps` holds a login. Give it as an Authorization header (--header) instead")
    check_selectors(extraction_of(Source("", options=options)))
    for name, value in options.headers.items():
        # Neither is repeated in the message, since a slip may have put a secret in either.
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise BadInput("`headers`: a name must be one word, and a value one line of ASCII")
    try:
        for network in options.allow_networks:
            ip_network(network)
        if options.ca:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=options.ca)
    except (ssl.SSLError, TypeError):
        raise BadInput("`ca` holds no certificate in PEM form") from None
    except ValueError as error:
        raise BadInput(f"`allow_networks`: {error}") from None
    if len(msgspec.msgpack.encode(options)) > _OPTIONS_BYTES:
        raise BadInput(f"a source's options are past the limit of {_OPTIONS_BYTES:,} bytes")
