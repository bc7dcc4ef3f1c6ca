"""The files beside the code that a deployment needs, in a checkout or in the installed package."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

_HERE = Path(__file__).resolve().parent
ROOT = _HERE / "bundled" if (_HERE / "bundled").is_dir() else _HERE.parents[1]
LAYER = "layers/core"
MEANING_LAYER = "layers/meaning"

_CODE = re.compile(r"^(\s+(?:CodeUri|ContentUri): )(\S+)$", re.MULTILINE)


def template() -> str:
    return (ROOT / "template.yaml").read_text(encoding="utf-8")


def code_folders() -> list[str]:
    return [folder for _, folder in _CODE.findall(template())]


def packaged_template(address_of: Callable[[str], str]) -> str:
    """The template with each folder of code replaced by its address on S3, as `sam package` does."""
    return _CODE.sub(lambda line: line[1] + address_of(line[2]), template())


def archive(folder: Path, *, compiled: bool = False) -> bytes:
    """The same files give the same bytes, so that deploying unchanged code changes nothing."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as zipped:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and (compiled or path.suffix != ".pyc"):
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                entry.create_system, entry.external_attr = 3, 0o100755 << 16
                zipped.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=4)
    return data.getvalue()
