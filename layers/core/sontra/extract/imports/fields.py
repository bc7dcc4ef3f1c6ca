"""An imported object's fields to a document."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sontra import limits
from sontra.errors import BadInput
from sontra.extract.addresses import normalise, parts_of, require_address
from sontra.extract.dates import parse_date
from sontra.extract.labels import DESCRIPTION_CHARACTERS, language_tag, one_line
from sontra.lines import identifier
from sontra.records import DATA_TYPES, Document
from sontra.rights import Groups, read_groups
from sontra.schema.fields import GIVEN_NAMES
from sontra.signals.topics import topic_name
from sontra.text.chunks import as_seen

EVERYONE: Groups = ("",)
"""For `"groups": []`, which unlike a missing `groups` makes a restricted document public. It is never stored."""
_TEXT = ("text", "content", "contents", "body")
_ALTERNATIVES = ((*_TEXT, "html"), ("keywords", "tags"))
"""Of each, the first that has a value is read."""
_TITLE_CHARACTERS = 2000
_LAST_SECOND = 253_402_300_799
"""The end of the year 9999."""


def _body(text: str) -> str:
    text = as_seen(text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _topic(text: str) -> str:
    return topic_name(text.strip().partition("\n")[0])


class _TextPart(NamedTuple):
    name: str
    members: tuple[str, ...]
    """The first that has a value is read."""
    tidy: Callable[[str], str]


_TEXT_PARTS = (
    _TextPart("title", ("title",), lambda text: one_line(text, _TITLE_CHARACTERS)),
    _TextPart("text", _TEXT, _body),
    _TextPart("filetype", ("filetype",), lambda text: one_line(text).strip(". ").lower()[:16]),
    _TextPart("description", ("description",), lambda text: one_line(text, DESCRIPTION_CHARACTERS)),
    _TextPart(
        "keywords", ("keywords", "tags"), lambda text: one_line(text.replace("\n", ", "), DESCRIPTION_CHARACTERS)
    ),
    _TextPart("language", ("language", "lang"), language_tag),
    _TextPart("topic", ("topic",), _topic),
)
_KNOWN = frozenset(("id", "_id", "url", "title", "description", "lang", "type", "groups", *GIVEN_NAMES)).union(
    *_ALTERNATIVES
)


class Shape(NamedTuple):
    """What follows from the names of an object's members. A file has few shapes, so each is worked out once."""

    texts: tuple[_TextPart, ...]
    unknown: tuple[str, ...]
    rivals: tuple[tuple[str, ...], ...]
    """Those that it has of each of `_ALTERNATIVES`, if several."""
    is_plain: bool
    """Every member is read as a part of the document, and refused if it cannot be."""


@lru_cache(maxsize=256)
def shape_of(names: tuple[str, ...]) -> Shape:
    def present(members: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(member for member in members if member in names)

    texts = tuple(part._replace(members=own) for part in _TEXT_PARTS if (own := present(part.members)))
    unknown = tuple(name for name in names if name not in _KNOWN)
    rivals = tuple(own for own in map(present, _ALTERNATIVES) if len(own) > 1)
    return Shape(texts, unknown, rivals, not (unknown or rivals or present(("_id", "type", "language", "lang"))))


def document_from(fields: Mapping[str, Any], shape: Shape | None = None) -> Document:
    """`BadInput` says what is wrong with the fields, whose names are in lower case."""
    url = _url(fields) if "url" in fields else None
    key = _id(fields, url)
    parts: dict[str, Any] = {}
    for name, members, tidy in (shape or shape_of(tuple(fields))).texts:
        if text := _text(fields, members):
            parts[name] = tidy(text)
    # Many collections have a `type` of their own, which means something else.
    if "type" in fields and (kind := str(fields["type"]).strip().lower()) in DATA_TYPES:
        parts["type"] = kind
    if "date" in fields:
        parts["date"] = _date(fields["date"])
    if "groups" in fields:
        parts["groups"] = _groups(fields["groups"])
    return Document(key, url, **parts)


def id_in(fields: Mapping[str, Any]) -> str:
    return _id(fields, _url(fields))


def html_in(fields: Mapping[str, Any]) -> str:
    return _text(fields, ("html",))


def unused_in(fields: Mapping[str, Any], shape: Shape) -> list[str]:
    """The fields that hold something which is not indexed."""
    unused = [name for name in shape.unknown if _is_given(fields[name])]
    if (kind := fields.get("type")) and str(kind).strip().lower() not in DATA_TYPES:
        unused.append("type")
    if (language := _text(fields, ("language", "lang"))) and not language_tag(language):
        unused.append("language")
    for names in shape.rivals:
        unused += [name for name in names if _is_given(fields[name])][1:]
    return unused


def _is_given(value: object) -> bool:
    if isinstance(value, str):
        return bool(value) and not value.isspace()
    if isinstance(value, list | tuple):
        return any(item is not None and item != "" for item in value)
    return value is not None and value != {}


def _id(fields: Mapping[str, Any], url: str | None) -> str:
    for name in ("id", "_id"):
        value = fields.get(name)
        # As mongoexport writes it.
        value = value.get("$oid", value) if isinstance(value, dict) else value
        if value is not None and (found := identifier(value, name)):
            if len(found.encode()) > limits.URL_BYTES:
                raise BadInput(f"`{name}` is longer than the limit of {limits.URL_BYTES:,} bytes")
            return found
    if not url:
        raise BadInput("it has no `id`, `_id` or `url`")
    return url


def _url(fields: Mapping[str, Any]) -> str | None:
    """The address as it is given, fragment and all, unless its scheme or host is spelt unusually."""
    given = _text(fields, ("url",)).strip()
    if not given:
        return None
    if len(given.encode()) > limits.URL_BYTES:
        raise BadInput(f"`url` is longer than the limit of {limits.URL_BYTES:,} bytes")
    if given.startswith("/") and (normalise(given, "http://site/") or "").startswith("http://site/"):
        return given
    address = require_address(given)
    origin = parts_of(address).origin
    is_usual = given.startswith(origin) and given[len(origin) : len(origin) + 1] in ("", "/") and given.isprintable()
    return given if is_usual else address + "".join(given.partition("#")[1:])


def _text(fields: Mapping[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and value and not value.isspace():
            return value
        if not _is_given(value):
            continue
        items = [item for item in value if item is not None] if isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, str | int | float) for item in items):
            raise BadInput(f"`{name}` must be a string or a list of strings")
        return "\n".join(map(str, items))
    return ""


def _groups(value: object) -> Groups:
    if value is None or (isinstance(value, str) and not value.strip()):
        return ()
    names = value if isinstance(value, list | tuple) else [value]
    if not all(type(name) in (str, int) for name in names):
        raise BadInput('`groups` must be a list of names, such as ["staff", "board"]')
    return read_groups(value if isinstance(value, str) else list(map(str, names))) or EVERYONE


def _date(value: object) -> int | None:
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    whole = text.partition(".")[0] if text.replace(".", "", 1).isdecimal() else ""
    try:
        # Up to eight digits are a year or a day, such as 20260314; more are seconds or milliseconds since 1970.
        seconds = int(whole) // (1000 if len(whole) > 11 else 1) if len(whole) > 8 else parse_date(whole or text)
        if seconds > _LAST_SECOND:
            raise ValueError("is not a date")
    except ValueError as error:
        raise BadInput(f"`date` {text[:40]!r} {error}; write it as 2026-03-14") from None
    return seconds
