"""Reading a model in the layout of Sentence Transformers, from a folder or the hub. None of its code is run."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from sontra.errors import BadInput, Unavailable
from sontra.meaning.bundle import Pooling, Usage
from sontra.meaning.graph import Floats, Shape

Files = Callable[[str], Path | None]
"""From a file's name within the model to where it is, if the model has it."""

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet")
_STEPS = ("Transformer", "Pooling", "Normalize")
_POOLINGS: dict[str, Pooling] = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
# The families differ mostly in their names for the same things. These give BERT's.
_SETTING_NAMES = {"n_layers": "num_hidden_layers", "n_heads": "num_attention_heads", "activation": "hidden_act"}
_WEIGHT_NAMES = {
    rf"^({'|'.join(_FAMILIES)})\.": "",
    r"^transformer\.": "encoder.",
    r"\.(attn\.q|q_lin)\.": ".self.query.",
    r"\.(attn\.k|k_lin)\.": ".self.key.",
    r"\.(attn\.v|v_lin)\.": ".self.value.",
    r"\.(attn\.o|out_lin)\.": ".output.dense.",
    r"\.(attention\.LayerNorm|sa_layer_norm)\.": ".attention.output.LayerNorm.",
    r"\.ffn\.lin1\.": ".intermediate.dense.",
    r"\.ffn\.lin2\.": ".output.dense.",
    r"\.output_layer_norm\.": ".output.LayerNorm.",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
}
_WAY_OUT = "Serve it behind an OpenAI-compatible endpoint, and give that with --endpoint"


class Checkpoint(NamedTuple):
    shape: Shape
    usage: Usage
    tokenizer: str
    weights: dict[str, Floats]


def files_of(model: str) -> Files:
    if (folder := Path(model).expanduser()).is_dir():
        return lambda name: folder / name if (folder / name).is_file() else None
    if folder.exists() or folder.is_absolute() or model.startswith("."):
        raise BadInput(f"{model} is not a folder. Give a model's folder, or its name on the hub")
    return partial(_download, model)


def read_checkpoint(model: str, files: Files) -> Checkpoint:
    """The small files come first, so that a model which cannot be run is refused before its weights are fetched."""
    given = _settings(_needed(model, files, "config.json"))
    config = {_SETTING_NAMES.get(name, name): value for name, value in given.items()}
    shape, usage = _shape(model, config), _usage(model, files, config)
    tokenizer = _needed(model, files, "tokenizer.json").read_text("utf-8-sig")
    try:
        stored = load_file(_needed(model, files, "model.safetensors"))
    except SafetensorError as error:
        raise BadInput(f"model.safetensors of {model} cannot be read ({error}). Was it downloaded whole?") from None
    weights = {_plain_name(name): values.astype(np.float32, copy=False) for name, values in stored.items()}
    return Checkpoint(shape, usage, tokenizer, weights)


def _download(model: str, name: str) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except errors.RemoteEntryNotFoundError:
        return None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise BadInput(f"{model} is neither a folder nor a model on the hub that you may read") from None
    except OSError as error:
        if _is_known_absent(model, name):
            return None
        cause = error.__cause__ or error
        if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code in (401, 403):
            raise BadInput(f"the hub refuses {model}. Check its name; a private model also needs $HF_TOKEN") from None
        raise Unavailable(f"{name} of {model} could not be downloaded: {cause}") from None


def _is_known_absent(model: str, name: str) -> bool:
    """Whether the hub has said before that the model has no such file."""
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(model, name) is not None


def _needed(model: str, files: Files, name: str) -> Path:
    if not (path := files(name)):
        raise BadInput(f"{model} has no {name}. A model needs config.json, tokenizer.json and model.safetensors")
    return path


def _settings(path: Path | None) -> Any:
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError as error:
        raise BadInput(f"{path} is not JSON: {error}") from None


def _shape(model: str, config: dict[str, Any]) -> Shape:
    if (family := config.get("model_type")) not in _FAMILIES:
        raise BadInput(f"{model} is of the type {family}, but Sontra runs {', '.join(_FAMILIES)}. {_WAY_OUT}")
    for name, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if (config.get(name) or usual) != usual:
            raise BadInput(f"{model} has {name} {config[name]}, but Sontra runs only {usual}. {_WAY_OUT}")
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    return Shape(layers, heads, config.get("layer_norm_eps", 1e-12), _first_position(config))


def _first_position(config: dict[str, Any]) -> int:
    return 0 if config["model_type"] in ("bert", "distilbert") else int(config.get("pad_token_id", 1)) + 1


def _usage(model: str, files: Files, config: dict[str, Any]) -> Usage:
    steps = {step["type"].rpartition(".")[2]: step["path"] for step in _settings(files("modules.json"))}
    if unknown := steps.keys() - _STEPS:
        raise BadInput(f"{model} has a {min(unknown)} module, which Sontra does not run. {_WAY_OUT}")
    pooling = _settings(_needed(model, files, f"{steps['Pooling']}/config.json")) if "Pooling" in steps else {}
    reading = _settings(files("sentence_bert_config.json"))
    prompts = _settings(files("config_sentence_transformers.json")).get("prompts") or {}
    if any(prompts.values()) and not pooling.get("include_prompt", True):
        raise BadInput(f"{model} leaves its prompts out of its pooling, which Sontra does not. {_WAY_OUT}")
    positions = config["max_position_embeddings"] - _first_position(config)
    most = reading.get("max_seq_length") or _settings(files("tokenizer_config.json")).get("model_max_length")
    return Usage(
        _pooling(model, pooling),
        int(min(most or positions, positions)),
        bool(reading.get("do_lower_case")),
        prompts.get("query") or "",
        next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), ""),
    )


def _pooling(model: str, settings: dict[str, Any]) -> Pooling:
    """Later releases of the library name the mode, where earlier ones have a flag for each."""
    flagged = [name.removeprefix("pooling_mode_") for name, on in settings.items() if "_mode_" in name and on]
    named = settings.get("pooling_mode") or flagged or "mean"
    mode = named if isinstance(named, str) else " and ".join(named)
    for flag, pooling in _POOLINGS.items():
        if mode in (flag, pooling):
            return pooling
    raise BadInput(f"{model} pools by {mode}, which Sontra does not. {_WAY_OUT}")


def _plain_name(name: str) -> str:
    for pattern, plain in _WEIGHT_NAMES.items():
        name = re.sub(pattern, plain, name)
    return name
