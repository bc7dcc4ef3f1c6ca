"""Plain text and XML."""

import re

from sontra.extract.formats.content import Block, Content
from sontra.extract.listings import repaired_xml
from sontra.extract.results import Unreadable

_ADDRESS = re.compile(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)\]]""")
_FULL_LINE = 45
_ITEM = re.compile(r"\s*(?:[-*•▪●]|\d+[.)])\s")


def read_text(text: str) -> Content:
    return Content(list(map(Block, paragraphs(text))), links=_ADDRESS.findall(text))


def read_rows(text: str) -> Content:
    return Content(list(map(Block, text.splitlines())), links=_ADDRESS.findall(text), opening=[])


def paragraphs(text: str) -> list[str]:
    """The text's lines, with those joined that were broken only because they were full."""
    joined: list[list[str]] = []
    runs_on = False
    for line in map(str.strip, text.splitlines()):
        if runs_on and line and not _ITEM.match(line):
            joined[-1].append(line)
        elif line:
            joined.append([line])
        runs_on = len(line) >= _FULL_LINE and line[-1] not in ".!?:" and len(joined[-1]) < 30
    return [" ".join(lines).replace("\t", " ") for lines in joined]


def read_xml(text: str) -> Content:
    from lxml import etree

    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    root = etree.fromstring(repaired_xml(text), parser)
    if root is None:
        raise Unreadable("broken", "the file is broken: it is sent as XML, but is not that")
    blocks, waiting = [], [root]
    while waiting:
        element = waiting.pop()
        # Elements among words are inline markup; the others are fields or sections.
        if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
            line = "".join(element.itertext()).replace("\t", " ")
            blocks.append(Block(line, int(str(element.tag).rpartition("}")[2] == "title")))
        else:
            waiting += reversed(element)
    language = root.get("{http://www.w3.org/XML/1998/namespace}lang", "")
    opening = [block for block in blocks[:1] if block.level]
    return Content(blocks, language=language, has_hidden="<!--" in text, opening=opening)
