"""A real llama.cpp server, with a small chat model that is converted for it here."""

import json
import os
import shutil
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.support.project import ROOT, free_port, unavailable, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 1024


def tensors_of(path):
    """The weights are bfloat16, which is the upper half of a float32."""
    raw = np.memmap(path, np.uint8, "r")
    start = 8 + int(raw[:8].view("<u8")[0])
    for name, about in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            halves = raw[start + about["data_offsets"][0] : start + about["data_offsets"][1]].view("<u2")
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(about["shape"])


def convert(folder, target):
    import gguf

    config, tokenizer = (json.loads((folder / name).read_text()) for name in ("config.json", "tokenizer.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types([3 if number in special else 1 for number in range(len(vocabulary))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors_of(folder / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs of a head's dimensions, and transformers its two halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(
            names.get_name(name, [".weight"]), weights.astype(np.float16) if weights.ndim > 1 else weights
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def is_ready(address):
    with suppress(OSError):
        return urllib.request.urlopen(f"{address}/health").status == 200


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """The settings of a judge that it serves."""
    from huggingface_hub import snapshot_download

    program = shutil.which("llama-server", path=f"{ROOT / '.venv/llama/bin'}{os.pathsep}{os.environ['PATH']}")
    if program is None:
        unavailable("no llama-server on PATH; `make llama` fetches it with micromamba")
    model = tmp_path_factory.mktemp("llama") / "model.gguf"
    convert(Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])), model)
    port = free_port()
    flags = ["--host", "127.0.0.1", "--port", port, "-c", CONTEXT, "-np", 1, "-t", 1, "--offline", "--no-webui"]
    with (
        model.with_name("log").open("w") as log,
        subprocess.Popen([program, "-m", model, *map(str, flags)], stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or is_ready(f"http://127.0.0.1:{port}"))
            assert process.poll() is None, model.with_name("log").read_text()
            yield {"kind": "openai", "model": "smol", "base_url": f"http://127.0.0.1:{port}/v1", "concurrency": 1}
        finally:
            process.kill()
            model.unlink()
