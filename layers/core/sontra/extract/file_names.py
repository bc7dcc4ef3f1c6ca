"""The name that a server gives a file.

It is kept as the `name` parameter of the original's media type, as in mail, so that extracting it again finds it.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, unquote, unquote_plus

from sontra.extract.labels import one_line

_LONGEST_HEADER = 4000


def given_name(headers: Mapping[str, str]) -> str:
    """From `Content-Disposition` (RFC 6266), with the liberties that browsers allow."""
    disposition, content_type = (
        " ".join(headers.get(name, "")[:_LONGEST_HEADER].splitlines())
        for name in ("content-disposition", "content-type")
    )
    if "name" not in f"{disposition}{content_type}".lower():
        return ""
    if extended := re.search(r"name\*=\s*\"?utf-8'[^']*'([^;\"]+)", f"{disposition};{content_type}", re.IGNORECASE):
        return _last_segment(unquote(extended[1]))
    from email.parser import HeaderParser
    from email.policy import HTTP

    # Servers leave out the quotes around a name with spaces, and send UTF-8 where a header has Latin-1.
    disposition = re.sub(r'(?i)(filename\s*=\s*)([^"\s][^";]*)', r'\1"\2"', disposition)
    with suppress(UnicodeError):
        disposition = disposition.encode("latin-1").decode()
    try:
        name = (
            HeaderParser(policy=HTTP)
            .parsestr(f"Content-Disposition: {disposition}\nContent-Type: {content_type}\n")
            .get_filename("")
        )
    except (IndexError, ValueError):  # The parser fails on some malformed headers, and the file is no worse for them.
        return ""
    return _last_segment(name if " " in name or "%" not in name else unquote_plus(name))


def _last_segment(name: str) -> str:
    return one_line("".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1])))


def with_name(media_type: str, name: str) -> str:
    return f"{media_type}; name*=UTF-8''{quote(name, safe='')}" if name else media_type


def stem_of(name: str) -> str:
    return re.sub(r"(?:\.[A-Za-z][A-Za-z\d]{1,4})?(?:\.gz)?$", "", name, count=1)
