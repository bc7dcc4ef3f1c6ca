"""Records the vectors that Sentence Transformers gives, which `test_reference.py` compares Sontra's with.

    python -m tests.meaning.reference

It needs sentence-transformers and Sontra without the `meaning` extra, since the two ask for different `tokenizers`.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from tests.support.models import write_model

RECORDED = Path(__file__).parents[1] / "fixtures" / "reference-vectors.npz"
PUBLISHED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = (
    "khi nào bị đuổi học",
    "Quy chế đào tạo\nSinh viên bị buộc thôi học sau hai lần cảnh báo liên tiếp.",
    "Ho\u0323c phi\u0301 na\u0306m 2026",
    "car",
    "  The Library opens late; a STUDENT pays no fee 🙂 ",
    "Set max_wal_size=4GB before the engine repair (see §3.2).",
    "car engine repair late student fee opens library tuition " * 30,
)

_DISTILBERT = {
    "encoder.": "transformer.",
    "self.query": "q_lin",
    "self.key": "k_lin",
    "self.value": "v_lin",
    "attention.output.dense": "attention.out_lin",
    "attention.output.LayerNorm": "sa_layer_norm",
    "intermediate.dense": "ffn.lin1",
    "output.dense": "ffn.lin2",
    "output.LayerNorm": "output_layer_norm",
}
_MPNET = {
    "self.query": "attn.q",
    "self.key": "attn.k",
    "self.value": "attn.v",
    "attention.output.dense": "attention.attn.o",
    "attention.output.LayerNorm": "attention.LayerNorm",
}
TINY = {
    "bert": ("mean_tokens", {}, {}),
    "xlm-roberta": ("cls_token", {}, {"type_vocab_size": 2, "layer_norm_eps": 1e-5}),
    "distilbert": ("max_tokens", _DISTILBERT, {"n_layers": 2, "n_heads": 4, "dim": 32, "hidden_dim": 64}),
    "mpnet": ("mean_tokens", _MPNET, {}),
}
"""For each family: a pooling, its names for the weights, and its settings."""


def write_tiny(folder, family):
    """Its weights are large enough for positions and attention to decide its vectors."""
    from safetensors.numpy import load_file, save_file

    pooling, names, config = TINY[family]
    write_model(folder, spread=0.2, model_type=family, **config)
    weights = load_file(folder / "model.safetensors")
    for ours, theirs in names.items():
        weights = {name.replace(ours, theirs): values for name, values in weights.items()}
    if names:
        del weights["embeddings.token_type_embeddings.weight"]
    if family == "mpnet":
        weights["encoder.relative_attention_bias.weight"] = np.random.default_rng(0).normal(0, 4, (32, 4)).astype("f")
    save_file(weights, folder / "model.safetensors")
    steps = {"Transformer": "", "Pooling": "pool"}
    modes = {f"pooling_mode_{mode}": mode == pooling for mode in ("mean_tokens", "cls_token", "max_tokens")}
    files = {
        "modules.json": [
            {"name": name, "path": path, "type": f"sentence_transformers.models.{name}"} for name, path in steps.items()
        ],
        "pool/config.json": {"word_embedding_dimension": 32, **modes},
        "sentence_bert_config.json": {"max_seq_length": 48},
        "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"},
    }
    (folder / "pool").mkdir()
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def main():
    from sentence_transformers import SentenceTransformer

    with tempfile.TemporaryDirectory() as scratch:
        models = {family: str(write_tiny(Path(scratch, family), family)) for family in TINY} | {"published": PUBLISHED}
        vectors = {
            name: SentenceTransformer(model).encode(list(TEXTS), normalize_embeddings=True).astype(np.float16)
            for name, model in models.items()
        }
    np.savez(RECORDED, **vectors)


if __name__ == "__main__":
    main()
