"""The exact versions of the layers' libraries. `python -m sontra_infra.lock [core] [meaning]` chooses them anew."""

import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

from sontra.errors import SontraError
from sontra_infra.assets import LAYER, MEANING_LAYER, ROOT

LOCK = ROOT / LAYER / "requirements.lock"
MEANING_LOCK = ROOT / MEANING_LAYER / "requirements.lock"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
MACHINES = {"x86_64": "x86_64", "arm64": "aarch64"}
"""Lambda's names for processors, and Linux's."""

_NOT_IN_FUNCTIONS = {"click", "filelock", "pip", "rich", "waitress"}
# Only its own deployment tools need its dependencies, which are 57 MB.
_ALONE = "chalice"
# They run a prepared model. Of their own dependencies, that takes only numpy, which the core layer has.
_MODEL_RUNTIME = {"onnxruntime", "tokenizers"}
_HEADING = "# The layer's libraries, written by `python -m sontra_infra.lock` for these lines of pyproject.toml:"
_PIN = re.compile(r'^(\S+==\S+)(?: ; python_version in "(.+?)")?(?: and platform_machine == "(.+)")?$', re.MULTILINE)


def wanted() -> list[str]:
    """The project's requirements that functions need."""
    return sorted(line for line in _project()["dependencies"] if _name(line) not in _NOT_IN_FUNCTIONS)


def wanted_for_meaning() -> list[str]:
    """What the embed function needs besides."""
    return sorted(line for line in _project()["optional-dependencies"]["meaning"] if _name(line) in _MODEL_RUNTIME)


def _project() -> Any:
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def pins_for(python: str, machine: str, lock: str, requirements: Sequence[str]) -> list[str]:
    """The markers are read here, since pip would hold them against its own Python and not against Lambda's."""
    if python not in PYTHONS:
        raise SontraError(f"the layer's libraries are locked for Python {', '.join(PYTHONS)}, and not for {python}")
    if re.findall(r"^#   (.+)$", lock, re.MULTILINE) != list(requirements):
        raise SontraError(f"{LOCK.name} is out of step with pyproject.toml. Run `python -m sontra_infra.lock`")
    return [pin for pin, pythons, only in _PIN.findall(lock) if python in (pythons or python) and only in ("", machine)]


def lock_text(requirements: Sequence[str], resolve: Callable[[str, str], list[str]]) -> str:
    users: dict[str, dict[str, list[str]]] = defaultdict(lambda: {machine: [] for machine in MACHINES.values()})
    for python, (architecture, machine) in product(PYTHONS, MACHINES.items()):
        for pin in resolve(python, architecture):
            users[pin][machine].append(python)
    pins = (line for pin in sorted(users) for line in _lines(pin, users[pin]))
    return "\n".join([_HEADING, *(f"#   {line}" for line in requirements), *pins, ""])


def _lines(pin: str, pythons: dict[str, list[str]]) -> list[str]:
    """`pythons` are those that use it, by machine."""
    marked = {machine: f'{pin} ; python_version in "{" ".join(some)}"' for machine, some in pythons.items()}
    if len(alike := set(marked.values())) > 1:
        return [f'{line} and platform_machine == "{machine}"' for machine, line in marked.items() if pythons[machine]]
    return [pin] if list(PYTHONS) in pythons.values() else list(alike)


def _resolve(python: str, architecture: str) -> list[str]:
    """The newest versions that have wheels for that runtime."""
    from sontra_infra.layer import Platform

    platform = Platform(python, architecture).pip_options()
    together = [line for line in wanted() if _name(line) != _ALONE]
    alone = [line for line in wanted() if _name(line) == _ALONE]
    return _chosen([*platform, *together]) + _chosen([*platform, "--no-deps", *alone])


def _resolve_meaning(python: str, architecture: str) -> list[str]:
    from sontra_infra.layer import Platform

    return _chosen([*Platform(python, architecture).for_models().pip_options(), "--no-deps", *wanted_for_meaning()])


def _chosen(arguments: list[str]) -> list[str]:
    with TemporaryDirectory() as nowhere:
        options = ["--dry-run", "--quiet", "--report=-", "--ignore-installed", "--only-binary=:all:"]
        command = [sys.executable, "-m", "pip", "install", *options, f"--target={nowhere}", *arguments]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return [f"{_name(one['metadata']['name'])}=={one['metadata']['version']}" for one in report["install"]]


def _name(requirement: str) -> str:
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", requirement)[0].lower())


if __name__ == "__main__":
    locks = {"core": (LOCK, wanted(), _resolve), "meaning": (MEANING_LOCK, wanted_for_meaning(), _resolve_meaning)}
    for path, lines, resolver in (locks[name] for name in sys.argv[1:] or locks):
        path.write_text(lock_text(lines, resolver), encoding="utf-8")
