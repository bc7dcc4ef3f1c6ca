"""Vectors for more passages than a small machine can embed: real text through a cheap stand-in for the model.

A passage's stand-in is the mean of the model's own input rows for its tokens, without the transformer.
"""

import numpy as np
from tokenizers import Tokenizer

_CHUNK = 2000


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def token_means(bundle, texts):
    tokenizer = Tokenizer.from_str(bundle.tokenizer)
    tokenizer.padding = None
    tokenizer = tokenizer.compile()
    scales = np.frombuffer(bundle.token_scales, np.float32)
    rows = np.frombuffer(bundle.tokens, np.int8).reshape(len(scales), -1)
    rows = rows * scales[:, None]
    means = np.empty((len(texts), rows.shape[1]), np.float16)
    for number, text in enumerate(texts):
        tokens = tokenizer.encode(text).ids[: bundle.usage.most_tokens]
        means[number] = np.full(len(tokens), 1 / len(tokens), np.float32) @ rows.take(tokens, axis=0)
    return means
