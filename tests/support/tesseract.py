"""A script that stands in for Tesseract, and counts the pages that it is given."""

from pathlib import Path

READS = r"""echo x >> "$0.calls"; printf '5\t1\t1\t1\t1\t1\t0\t0\t90\t30\t96\t<b> tuition đ\n'"""


class StandIn:
    def __init__(self, folder):
        self.path = folder / "tesseract"
        self.does(READS)

    def does(self, command, languages="vie eng"):
        listing = f'[ "$1" = --list-langs ] && echo {languages} && exit'
        self.path.write_text(f"#!/bin/sh\nPATH=/bin:/usr/bin\n{listing}\ncat > /dev/null\n{command}\n")
        self.path.chmod(0o755)

    @property
    def calls(self):
        log = Path(f"{self.path}.calls")
        return len(log.read_text().split()) if log.exists() else 0
