"""Files of one item a line, as people save them: with a byte-order mark, any line ending, blank lines, or gzipped."""

import gzip
import io
import json
import math
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import IO, Any, cast

import msgspec
from w3lib.encoding import html_to_unicode

from sontra import limits
from sontra.errors import BadInput


def unzipped(stream: IO[bytes]) -> "io.BufferedReader[io.RawIOBase]":
    buffered = io.BufferedReader(cast(io.RawIOBase, stream))
    if buffered.peek(2).startswith(b"\x1f\x8b"):
        return io.BufferedReader(cast(io.RawIOBase, gzip.GzipFile(fileobj=buffered)))
    return buffered


def numbered_lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Bytes that are not UTF-8 stay as surrogates, which `json_object` refuses."""
    number = 0
    try:
        source = unzipped(stream)
        # As a page that is sent as UTF-8 is decoded, but a line at a time.
        encoding, _ = html_to_unicode("text/plain; charset=utf-8", source.peek(4)[:4])
        text = io.TextIOWrapper(source, encoding, "surrogateescape")
        while line := text.readline(limits.DOCUMENT_BYTES + 1):
            number += 1
            if len(line) > limits.DOCUMENT_BYTES:
                raise BadInput(f"{name}, line {number}: it is longer than the limit of {limits.DOCUMENT_BYTES:,} bytes")
            # Files that were joined have a mark in the middle too.
            if line := line.strip().lstrip("\ufeff"):
                yield number, line
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        raise BadInput(f"{name} is cut short or damaged after line {number}: {error}") from error


def json_object(line: str) -> dict[str, Any]:
    """The line's fields by their lower-case names. `BadInput` says what is wrong with the line."""
    try:
        fields = json_value(line)
    except UnicodeError:
        raise BadInput("it is not UTF-8; save the file in that encoding") from None
    except (msgspec.DecodeError, RecursionError) as error:
        if line[0] != "[":
            raise BadInput(f"it is not one whole JSON object ({error})") from None
        fields = []
    if isinstance(fields, dict):
        return fields if _are_tidy(tuple(fields)) else by_name(fields)
    if isinstance(fields, list):
        raise BadInput("it is an array, but each line must hold one object; `jq -c '.[]'` converts the file")
    raise BadInput("it is not a JSON object")


@lru_cache(maxsize=256)
def _are_tidy(names: tuple[str, ...]) -> bool:
    return all(name == name.strip().lower() for name in names)


def by_name(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Names in lower case. Of two that then are one, the other keeps its spelling, and is not taken for it."""
    named = {name.strip().lower(): value for name, value in fields.items()}
    if len(named) < len(fields):
        named = {}
        for name in sorted(fields, key=lambda name: (fields[name] in (None, ""), name != name.strip().lower())):
            if (plain := name.strip().lower()) not in named:
                named[plain] = fields[name]
            elif name != plain:
                named[name] = fields[name]
    return named


def json_value(text: str) -> Any:
    """JSON, and what `repaired` allows besides. Raises what msgspec does."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        try:
            return repaired(json.loads(text))
        except ValueError:
            raise error from None


def repaired(value: Any) -> Any:
    """A data frame has NaN for a missing value, and text that was cut inside an emoji keeps half of it."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {repaired(str(name)): repaired(item) for name, item in value.items()}
    return [repaired(item) for item in value] if isinstance(value, list | tuple) else value


def identifier(value: object, name: str) -> str:
    """An id as text. Spreadsheets and data frames write 7 as 7.0."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= 2**53:
            raise BadInput(f"`{name}` {value!r} has lost its last digits, as in a spreadsheet. Write it as a string")
        return str(int(value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise BadInput(f"`{name}` must be a string or a number")
    return str(value)
