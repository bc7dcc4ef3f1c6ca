"""The functions that a stack has only when asked. One parameter of the template decides each."""

from collections.abc import Mapping

from sontra.errors import BadInput
from sontra_infra.layer import Platform

IMAGES = {"render": "RenderImage", "ocr": "OcrImage"}
"""Those that run a program, and so come as a container image, to their parameters."""


def optional_functions(parameters: Mapping[str, str]) -> list[str]:
    embed = ["embed"] if parameters.get("Meaning") == "true" else []
    return embed + [function for function, key in IMAGES.items() if parameters.get(key)]


def kept_images(before: Mapping[str, str], changes: Mapping[str, str]) -> list[str]:
    """The functions whose code an upgrade leaves as it is."""
    kept = [function for function, key in IMAGES.items() if before.get(key) and key not in changes]
    had = before.get("Architecture", Platform.architecture)
    if kept and changes.get("Architecture", had) != had:
        raise BadInput(
            f"the image of {kept[0]} was built for {had}. "
            f"Build one for {changes['Architecture']}, and give it with --{kept[0]}-image"
        )
    return kept
