"""Set up a private environment beside this file, then run Sontra or its tests in it.

python3 run.py serve [SITE...]    crawl and serve the sites; given none, this project's docs/
python3 run.py test [ARG...]      run the tests
python3 run.py COMMAND [ARG...]   any other `sontra` command
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    """Install the project, unless that was already done for this pyproject.toml in this place."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = PROGRAMS.parent / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv ...", file=sys.stderr)
    venv.create(PROGRAMS.parent, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.run([*pip, "--editable", f"{ROOT}{extras}"]).returncode:
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def names_a_source(arguments: list[str]) -> bool:
    """Whether any argument is neither an option nor an option's value."""
    return any(
        "://" in word or not (word.startswith("-") or (before.startswith("-") and "=" not in before))
        for before, word in zip(["", *arguments], arguments, strict=False)
    )


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - any Python may be the one that runs this file
        sys.exit("Sontra needs Python 3.11 or later.")
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "test":
        install("[test,meaning,mcp,ocr]")
        os.chdir(ROOT)
        command = [str(PROGRAMS / "python"), "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments[1:]]
    else:
        install("")
        command = [str(PROGRAMS / "sontra"), *arguments]
        if arguments[0] == "serve" and not names_a_source(arguments[1:]):
            command.append(str(ROOT / "docs"))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
