"""Running a prepared model in this process."""

import os
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer, Truncation

from sontra.meaning.accents import Accents
from sontra.meaning.bundle import Bundle
from sontra.meaning.messages import Kind, Vectors

# Otherwise ONNX Runtime reports its use to its makers. It reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class Encoder:
    """Threads may share it. Each text is run on its caller's thread alone."""

    def __init__(self, bundle: Bundle) -> None:
        self._usage = bundle.usage
        tokenizer = Tokenizer.from_str(bundle.tokenizer)
        tokenizer.padding, tokenizer.truncation = None, Truncation(bundle.usage.most_tokens)
        self._tokenizer = tokenizer.compile()
        self._scales = np.frombuffer(bundle.token_scales, np.float32)
        self._rows = np.frombuffer(bundle.tokens, np.int8).reshape(len(self._scales), -1)
        self.accents = Accents(lambda word: self._tokens(word)[1:-1], self._rows_of, len(self._scales))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The higher levels fuse each sum with its normalisation, into an operator that is several times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        self._session = onnxruntime.InferenceSession(bundle.graph, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str], kind: Kind) -> Vectors:
        prompt = self._usage.query_prompt if kind == "query" else self._usage.passage_prompt
        return np.stack([self._vector(prompt + text) for text in texts])

    def _vector(self, text: str) -> Vectors:
        rows = self._rows_of(self._tokens(text))
        states: Vectors = self._session.run(None, {"tokens": rows[None]})[0][0]
        pooled: Vectors = _POOLINGS[self._usage.pooling](states)
        return pooled

    def _rows_of(self, tokens: list[int]) -> Vectors:
        rows: Vectors = self._rows[tokens] * self._scales[tokens, None]
        return rows

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode((text.lower() if self._usage.lower_case else text).strip()).ids)


_POOLINGS = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
}
