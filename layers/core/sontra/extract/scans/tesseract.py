"""The Tesseract program: whether it is installed, and the lines that it reads in a picture."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from itertools import groupby, pairwise
from typing import NamedTuple

from sontra.errors import BadInput
from sontra.extract.scans.columns import Cell, Row, in_reading_order
from sontra.records import ScannedLine

LANGUAGES = ("vie", "eng")
SETTING = "SONTRA_TESSERACT"
ENVIRONMENT = ("TESSDATA_PREFIX",)
"""What it needs of this process's environment."""
_INSTALL = (
    "On Debian or Ubuntu: `apt install tesseract-ocr tesseract-ocr-vie`. On macOS: `brew install tesseract "
    "tesseract-lang`"
)
_WORD = "5"
_SURE, _NOISE = 75, 35
_COLUMN_GAP = 2.5
"""In heights of a word."""


class Reading(NamedTuple):
    lines: tuple[ScannedLine, ...] = ()
    sure: int = 0
    """How many characters are in words that it is confident of, in lines that run from left to right."""
    characters: int = 0


class _Word(NamedTuple):
    line: tuple[str, ...]
    """The numbers of its block, paragraph and line."""
    left: int
    top: int
    width: int
    height: int
    confidence: float
    text: str


def require_tesseract() -> str:
    """The program's path. `BadInput` says what is missing, and how to install it."""
    named = os.environ.get(SETTING)
    if not (program := shutil.which(named or "tesseract")):
        where = f"{SETTING} names {named}, which is no program" if named else "it is not on the path"
        raise BadInput(f"`ocr` needs Tesseract, but {where}. {_INSTALL}. If it lies elsewhere, set {SETTING}")
    try:
        listed = subprocess.run([program, "--list-langs"], capture_output=True, timeout=60).stdout.split()
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BadInput(f"`ocr` needs Tesseract, but {program} does not run: {error}. {_INSTALL}") from None
    if missing := [language for language in LANGUAGES if language.encode() not in listed]:
        raise BadInput(f"`ocr` needs Tesseract's language packs, and {program} lacks {', '.join(missing)}. {_INSTALL}")
    if not find_spec("PIL"):
        raise BadInput("`ocr` needs Sontra's extra of that name: run `pip install '.[ocr]'` in Sontra's folder")
    return program


def has_tesseract() -> bool:
    try:
        return bool(require_tesseract())
    except BadInput:
        return False


def read_picture(program: str, pgm: bytes, languages: str, dpi: int, seconds: float) -> Reading:
    """Raises `subprocess.SubprocessError` if the program fails or is late."""
    options = ["-l", languages, "--dpi", str(dpi), "-c", "tessedit_create_tsv=1"]
    # Its threads spin while they wait, which makes it slower wherever the cores are shared.
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    command = [program, "stdin", "stdout", *options]
    done = subprocess.run(command, input=pgm, capture_output=True, timeout=seconds, check=True, env=environment)
    return reading_of(done.stdout.decode(errors="replace"))


def reading_of(tsv: str) -> Reading:
    rows = (row.split("\t") for row in tsv.splitlines())
    words = [
        _Word(tuple(row[2:5]), int(row[6]), int(row[7]), int(row[8]), int(row[9]), float(row[10]), row[11].strip())
        for row in rows
        if row[0] == _WORD and "".join(row[11:]).strip()
    ]
    lines: list[Row] = []
    sure = 0
    for _, grouped in groupby(words, lambda word: word.line):
        line = list(grouped)
        if _is_noise(line):
            continue
        top, bottom = min(word.top for word in line), max(word.top + word.height for word in line)
        if line[-1].left + line[-1].width - line[0].left > bottom - top:
            sure += sum(len(word.text) for word in line if word.confidence >= _SURE)
        lines.append(_cells_of(line, (top + bottom) // 2))
    return Reading(tuple(in_reading_order(lines)), sure, sum(len(word.text) for word in words))


def _cells_of(line: list[_Word], middle: int) -> Row:
    height = sorted(word.height for word in line)[len(line) // 2]
    cells = [[line[0]]]
    for word, after in pairwise(line):
        if after.left - word.left - word.width > _COLUMN_GAP * height:
            cells.append([])
        cells[-1].append(after)
    return [
        Cell(
            ScannedLine(" ".join(word.text for word in cell), cell[0].left, middle, height),
            cell[-1].left + cell[-1].width,
        )
        for cell in cells
    ]


def _is_noise(line: list[_Word]) -> bool:
    """Specks, seals and handwriting come out as a few marks or doubtful words."""
    worded = [word for word in line if any(map(str.isalnum, word.text))]
    return not any(word.confidence >= (_NOISE if len(word.text) > 2 else _SURE) for word in worded)
