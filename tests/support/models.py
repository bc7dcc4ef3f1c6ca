"""Stand-ins for a real embedding model: a tiny encoder in a folder, and an endpoint that knows a few synonyms."""

import json
import re
import threading
import zlib
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from sontra.text.english import STOP_WORDS

WORDS = ("car", "automobile", "fee", "tuition", "library", "opens", "late", "engine", "repair", "student")
SYNONYMS = {"automobile": "car", "tuition": "fee", "mend": "repair", "expelled": "dismissal", "đuổi": "thôi"}
DIMENSIONS = 256


def write_model(folder, *, seed=0, words=WORDS, synonyms=SYNONYMS, width=32, spread=0.02, **config):
    """A BERT of two layers with random weights, in which synonyms share a row. Gives the folder."""
    from safetensors.numpy import save_file

    rng = np.random.default_rng(seed)
    vocabulary = {word: number for number, word in enumerate(["[UNK]", "[PAD]", "[CLS]", "[SEP]", *words])}

    def random(*shape, scale=spread):
        return rng.normal(0, scale, shape).astype(np.float32)

    rows = random(len(vocabulary), width, scale=1)
    for word in synonyms.keys() & vocabulary.keys():
        rows[vocabulary[word]] = rows[vocabulary[synonyms[word]]]
    weights = {
        "embeddings.word_embeddings.weight": rows,
        "embeddings.position_embeddings.weight": random(66, width),
        "embeddings.token_type_embeddings.weight": random(2, width),
    }
    linear = {f"attention.{name}": (1, 1) for name in ("self.query", "self.key", "self.value", "output.dense")}
    linear |= {"intermediate.dense": (2, 1), "output.dense": (1, 2)}
    norms = ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, (outputs, inputs) in linear.items():
            weights[f"{layer}.{name}.weight"] = random(outputs * width, inputs * width)
            weights[f"{layer}.{name}.bias"] = random(outputs * width)
    for name in norms:
        weights |= {f"{name}.LayerNorm.weight": 1 + random(width), f"{name}.LayerNorm.bias": random(width)}
    shape = {"model_type": "bert", "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 66}
    shape |= {"hidden_size": width, "intermediate_size": 2 * width, "vocab_size": len(vocabulary), "pad_token_id": 1}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(shape | config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer(vocabulary)))
    return folder


def _tokenizer(vocabulary):
    model = {"type": "WordPiece", "vocab": vocabulary, "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
        "model": model | {"max_input_chars_per_word": 100},
    }


@cache
def _word_vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=DIMENSIONS)


def vector_of(text, synonyms=SYNONYMS):
    """The sum of a random vector for each word, so texts are as near as the words that they share."""
    words = [synonyms.get(word, word) for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]
    return sum(map(_word_vector, words or [""]))


class EmbeddingServer(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint at `url`. Set `fault` to a (status, body), or clear `answering` to stall it."""

    daemon_threads = True

    def __init__(self, embed=vector_of, key=""):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.embed, self.key, self.fault = embed, key, None
        self.texts = []
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A caller that has stopped waiting hangs up."""

    def reply_to(self, path, authorization, request):
        if path != "/v1/embeddings":
            return 404, {"error": {"message": "no such route"}}
        if self.key and authorization != f"Bearer {self.key}":
            return 401, {"error": {"message": f"incorrect key: {authorization}"}}
        self.texts += request["input"]
        self.answering.wait()
        if self.fault:
            return self.fault
        rows = [
            {"index": n, "embedding": np.asarray(self.embed(text)).tolist()} for n, text in enumerate(request["input"])
        ]
        return 200, {"data": rows[::-1]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.reply_to(self.path, self.headers["Authorization"], request)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
