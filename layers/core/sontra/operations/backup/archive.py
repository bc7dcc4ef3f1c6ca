"""A backup as a file: `SONTRABK`, the format, then frames. The first is the header, and an empty one ends the file."""

import os
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sontra.errors import BadInput, Damaged, NewerFormat
from sontra.framing import END_OF_STREAM, check_format, decode, read_stream, stream_frame
from sontra.ledger.bans import Ban
from sontra.ledger.sources import Source
from sontra.operations.disk import writing_to
from sontra.records import Record
from sontra.rights import Groups
from sontra.settings import Settings

FORMAT = 2
_MAGIC = b"SONTRABK"
_START = struct.Struct("<8sI")
_LEVEL = 3


class Header(Struct, frozen=True):
    """All of an engine but its records."""

    settings: Settings
    topic_model: bytes
    sources: list[Source]
    pools: list[str]
    bans: list[Ban] = []
    setting_times: dict[str, float] = {}
    forgotten: list[str] = []
    """The banned addresses of format 1."""
    last_loss: float = 0
    """When a repair of its engine last lost something for good. An earlier backup may still have that."""
    left_out: list[str] = []
    """What could not be read when it was made. That is known only at the end, so the file has it as its last frame."""
    had_login: bool = False
    """Its engine checked the tokens of a site's login, a setting that is never copied."""
    withheld: list[Source] = []
    """The restricted sources that were removed, whose addresses no other source may publish."""
    file_groups: dict[str, Groups] = {}
    """By a file's name, the groups that its new documents take."""
    embedding_model: bytes = b""
    """The object that `Settings.meaning` names, so that no restore needs the hub."""


def write_archive(path: Path, header: Header, batches: Iterable[list[Record]], left_out: Sequence[str] = ()) -> Path:
    """The file appears at once or not at all, and only its owner can read it: sources may hold passwords.

    `left_out` is read after the batches. A backup that lacks something, or has no document, replaces no earlier
    one, which may be all that is left. It is then written beside it. Gives the file that was written.
    """
    exists = path.exists() and path.stat().st_size > 0
    if exists and _format_of(path) is None:
        raise BadInput(f"{path} exists and is not a backup, so it was left as it is")
    if not path.parent.is_dir():
        raise BadInput(f"there is no folder {path.parent}")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with writing_to(path), os.fdopen(descriptor, "wb") as file:
            file.write(_START.pack(_MAGIC, FORMAT) + stream_frame(header, _LEVEL))
            is_empty = True
            for batch in batches:
                file.write(stream_frame(batch, _LEVEL))
                is_empty = is_empty and not any(record.documents for record in batch)
            file.write(stream_frame(list(left_out), _LEVEL) + END_OF_STREAM)
            file.flush()
            os.fsync(file.fileno())
        if exists and (left_out or (is_empty and _has_documents(path))):
            path = _beside(path)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return path


def read_archive(path: Path) -> tuple[Header, Iterator[list[Record]]]:
    """The whole file is checked first, so that a damaged one changes nothing."""
    if (found := _format_of(path)) is None:
        raise BadInput(f"{path} is not a backup made by `sontra backup`")
    check_format(str(path), found, FORMAT)
    number, last, has_ending = 0, b"", found > 1
    for frame in _frames(path):
        number, last = number + 1, frame
    if number < 1 + has_ending:
        raise BadInput(f"{path} is damaged: it has no header")
    frames = islice(_frames(path), number - has_ending)
    header = decode(next(frames), Header)
    if has_ending:
        header = replace(header, left_out=decode(last, list[str]))
    return header, (decode(frame, list[Record]) for frame in frames)


def _has_documents(path: Path) -> bool:
    try:
        return any(record.documents for batch in read_archive(path)[1] for record in batch)
    except (BadInput, NewerFormat):
        return True


def _beside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.partial{f'-{number}' * (number > 1)}") for number in count(1))
    return next(name for name in names if not name.exists())


def _format_of(path: Path) -> int | None:
    """None for a file that is not a backup."""
    with path.open("rb") as file:
        magic, found = _START.unpack(file.read(_START.size).ljust(_START.size, b"\0"))
    return found if magic == _MAGIC else None


def _frames(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(_START.size)
        try:
            yield from read_stream(str(path), file)
        except Damaged as error:
            raise BadInput(f"{path} is {error.reason}") from None
