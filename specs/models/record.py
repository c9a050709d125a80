"""Records the PyTorch profiler traces that the specs in this folder were imported from.

    pip install torch transformers
    python record.py resnet50 resnet50.json.gz
    opbench import resnet50.json.gz -o resnet50.yaml

A model has its published configuration and random weights, so nothing is downloaded.
The bundled specs drop `operator_ns`, which holds only on the machine that made the trace.
A step under the profiler takes thousands of page faults, whatever glibc's MALLOC_ settings.
"""

import argparse
from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch.profiler import ProfilerActivity, profile, schedule

MODELS = ["resnet50", "bert-base", "gpt2", "smollm2-prefill", "smollm2-decode"]
PROMPT = 64
Step = Callable[[], object]


def build(name: str) -> Any:
    """Each configuration's defaults are the named model's, but for the sizes of SmolLM2-135M."""
    if name == "resnet50":
        return transformers.ResNetForImageClassification(transformers.ResNetConfig(num_labels=1000))
    if name == "bert-base":
        return transformers.BertForSequenceClassification(transformers.BertConfig())
    if name == "gpt2":
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=30,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
    )
    return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)


def example(name: str, batch: int) -> tuple[torch.Tensor, torch.Tensor]:
    """An input and its labels."""
    if name == "resnet50":
        return torch.randn(batch, 3, 224, 224), torch.randint(1000, (batch,))
    tokens = torch.randint(30000, (batch, PROMPT if name.startswith("smollm2") else 128))
    return tokens, torch.randint(2, (batch,)) if name == "bert-base" else tokens


def inference(name: str, model: Any, batch: int = 1) -> Step:
    model.eval().requires_grad_(False)
    inputs, _ = example(name, batch)
    if name == "smollm2-prefill":
        return lambda: model(inputs, logits_to_keep=1)
    if name != "smollm2-decode":
        return lambda: model(inputs)
    cache = model(inputs).past_key_values

    def decode() -> None:
        model(inputs[:, -1:], past_key_values=cache)
        if cache.get_seq_length() >= PROMPT + 32:
            cache.crop(-32)

    return decode


def training(name: str, model: Any, batch: int) -> Step:
    inputs, labels = example(name, batch)
    optimiser = torch.optim.SGD(model.train().parameters(), lr=1e-4, momentum=0.9, foreach=True)

    def learn() -> None:
        optimiser.zero_grad()
        model(inputs, labels=labels).loss.backward()
        optimiser.step()

    return learn


def record(step: Step, trace: str, steps: int = 3) -> None:
    plan = schedule(wait=1, warmup=1, active=steps, repeat=1)
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True, schedule=plan) as profiler:
        for _ in range(2 + steps):
            step()
            profiler.step()
    profiler.export_chrome_trace(trace)


def main() -> None:
    parser = argparse.ArgumentParser(description="Record a model's trace for `opbench import`.")
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("trace", help="the file to write: .json, or .json.gz")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--steps", type=int, default=3, help="how many to record, after two more")
    parser.add_argument("--train", action="store_true", help="forward, backward and an SGD update")
    options = parser.parse_args()

    torch.set_num_threads(1)
    torch.manual_seed(0)
    given = options.model, build(options.model), options.batch
    step = training(*given) if options.train else inference(*given)
    record(step, options.trace, options.steps)


if __name__ == "__main__":
    main()
