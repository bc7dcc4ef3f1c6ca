"""The zip archives that a deployment uploads: each function's handler, and the layers."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from sontra_infra import assets
from sontra_infra.layer import RUNNING_PYTHON, Platform, build_layer, build_meaning_layer
from sontra_infra.optional import optional_functions


def platform_of(parameters: Mapping[str, str]) -> Platform:
    python = parameters.get("PythonRuntime", Platform.python).removeprefix("python")
    return Platform(python, parameters.get("Architecture", Platform.architecture))


def build_archives(parameters: Mapping[str, str], layer: Path | None, tell: Callable[[str], None]) -> dict[str, bytes]:
    """By the template's folders. `layer` is the core layer, if that is built. One that is not wanted stays unbuilt."""
    archives = {each: assets.archive(assets.ROOT / each) for each in assets.code_folders() if each != assets.LAYER}
    platform = platform_of(parameters)
    archives[assets.LAYER] = assets.archive(layer, compiled=True) if layer else _core(platform, tell)
    if "embed" in optional_functions(parameters):
        tell("Building the embed function's layer ...")
        archives[assets.MEANING_LAYER] = _built(build_meaning_layer, platform)
    return archives


def _core(platform: Platform, tell: Callable[[str], None]) -> bytes:
    tell(f"Building the layer for Python {platform.python} on {platform.architecture} ...")
    if not platform.interpreter():
        tell(
            f"With no python{platform.python} here to compile it, cold starts will be slower. "
            f"Install that, or deploy with --python {RUNNING_PYTHON}."
        )
    return _built(build_layer, platform)


def _built(build: Callable[[Path, Platform], None], platform: Platform) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder), platform)
        return assets.archive(Path(folder), compiled=True)
