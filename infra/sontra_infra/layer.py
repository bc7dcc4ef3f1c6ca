"""Building the Lambda layers from ready-made wheels, on any system and without Docker."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import sontra
from sontra.errors import SontraError
from sontra.kernel.building import build
from sontra.kernel.sources import BUILT, NATIVE, SOURCES, built_files, is_stale
from sontra_infra.lock import LOCK, MACHINES, MEANING_LOCK, pins_for, wanted, wanted_for_meaning

SIZE_LIMIT, MEANING_SIZE_LIMIT = 200_000_000, 60_000_000
"""Lambda gives a function and all its layers 262,144,000 bytes."""
RUNNING_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

_SERVICES = {"dynamodb", "lambda", "s3", "sts"}
_UNUSED = [
    "bin",
    "sontra/cli",
    "chalice/*/",
    "numpy/**/tests",
    "numpy/f2py",
    "numpy/_core/include",
    "lxml/includes",
    "selectolax/**/*.c",
    "**/*.pyi",
    "**/__pycache__",
    "*.dist-info/RECORD",
    # Its Python module holds the whole library again.
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
]


@dataclass(frozen=True)
class Platform:
    python: str = "3.13"
    architecture: str = "x86_64"
    least_glibc: int = 0

    @property
    def glibc(self) -> int:
        """Its minor version. Lambda's Python 3.11 runs on Amazon Linux 2, and later ones on Amazon Linux 2023."""
        return max(26 if self.python == "3.11" else 34, self.least_glibc)

    def for_models(self) -> "Platform":
        """The same, unless its system is too old for ONNX Runtime's wheels. Then only an emulator can run them."""
        return replace(self, least_glibc=28)

    def pip_options(self) -> list[str]:
        machine = MACHINES[self.architecture]
        tags = [*(f"manylinux_2_{minor}" for minor in range(self.glibc, 16, -1)), "manylinux2014"]
        return [f"--python-version={self.python}", *(f"--platform={tag}_{machine}" for tag in tags)]

    def interpreter(self) -> str | None:
        """A Python of the same version on this machine, which alone can compile for it."""
        if self.python == RUNNING_PYTHON:
            return sys.executable
        found = shutil.which(f"python{self.python}")
        return found if found and not subprocess.run([found, "-c", ""], capture_output=True).returncode else None


def build_layer(folder: Path, platform: Platform) -> None:
    """Fill `folder`/python, which Lambda puts on a function's path."""
    target = folder / "python"
    _install(target, platform, LOCK, wanted())
    copy_package(target / "sontra", MACHINES[platform.architecture])
    _finish(target, platform, SIZE_LIMIT)


def build_meaning_layer(folder: Path, platform: Platform) -> None:
    """What the embed function has besides the core layer."""
    _install(folder / "python", platform.for_models(), MEANING_LOCK, wanted_for_meaning())
    _finish(folder / "python", platform, MEANING_SIZE_LIMIT)


def _finish(target: Path, platform: Platform, limit: int) -> None:
    _prune(target)
    if python := platform.interpreter():
        # A function cannot write beside its code, so without this every cold start would compile it again.
        options = ["-q", "-j0", "--invalidation-mode=unchecked-hash", "-d", "/opt/python"]
        _run([python, "-m", "compileall", *options, str(target)], "compiling the layer")
    if (size := size_of(target)) > limit:
        raise SontraError(f"the layer has {size:,} bytes; the limit is {limit:,}")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def copy_package(package: Path, machine: str) -> None:
    """With the kernel for that processor in place of this machine's."""
    if is_stale(machine):
        build(machine)
    shutil.copytree(Path(sontra.__file__).parent, package, ignore=_without_kernel_files)
    built = package / "kernel" / BUILT.name
    built.mkdir()
    for theirs, native in zip(built_files(machine), built_files(NATIVE), strict=True):
        shutil.copy(theirs, built / native.name)


def _without_kernel_files(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if Path(folder, name).resolve() in (SOURCES, BUILT)]


def _install(target: Path, platform: Platform, lock: Path, requirements: Sequence[str]) -> None:
    pins = pins_for(platform.python, MACHINES[platform.architecture], lock.read_text(encoding="utf-8"), requirements)
    options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--only-binary=:all:", f"--target={target}"]
    command = [sys.executable, "-m", "pip", "install", "--no-deps", *options, *platform.pip_options(), *pins]
    _run(command, f"installing the libraries for Python {platform.python} on {platform.architecture}")


def _run(command: list[str], what: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SontraError(f"{what} failed:\n{done.stdout}{done.stderr}".strip())


def _prune(target: Path) -> None:
    unused = [path for pattern in _UNUSED for path in target.glob(pattern)]
    unused += [path for path in target.glob("botocore/data/*/") if path.name not in _SERVICES]
    for path in unused:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    {"core": build_layer, "meaning": build_meaning_layer}[sys.argv[1]](Path(sys.argv[2]), Platform())
