"""Records the PyTorch profiler traces that the specs in this folder were imported from.

    pip install torch transformers
    python record.py resnet50 resnet50.json.gz
    opbench import resnet50.json.gz -o resnet50.yaml

A model is built from its published configuration with random weights, so nothing is downloaded.
A step under the profiler takes thousands of page faults, whatever glibc's MALLOC_ settings.
"""

import argparse
from collections.abc import Callable

import torch
import transformers
from torch.profiler import ProfilerActivity, profile, schedule

MODELS = ["resnet50", "bert-base", "gpt2"]


def build(name: str, batch: int) -> tuple[torch.nn.Module, torch.Tensor, torch.Tensor]:
    """The model, its input and its labels. Each configuration's defaults are the named model's."""
    if name == "resnet50":
        config = transformers.ResNetConfig(num_labels=1000)
        images = torch.randn(batch, 3, 224, 224)
        resnet = transformers.ResNetForImageClassification(config)
        return resnet, images, torch.randint(1000, (batch,))
    tokens = torch.randint(30000, (batch, 128))
    if name == "bert-base":
        bert = transformers.BertForSequenceClassification(transformers.BertConfig())
        return bert, tokens, torch.randint(2, (batch,))
    return transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False)), tokens, tokens


def make_step(name: str, batch: int, train: bool) -> Callable[[], None]:
    model, inputs, labels = build(name, batch)
    model.train(train)
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9, foreach=True)

    def infer() -> None:
        with torch.no_grad():
            model(inputs)

    def learn() -> None:
        optimiser.zero_grad()
        model(inputs, labels=labels).loss.backward()
        optimiser.step()

    return learn if train else infer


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
    step = make_step(options.model, options.batch, options.train)
    plan = schedule(wait=1, warmup=1, active=options.steps, repeat=1)
    with profile(activities=[ProfilerActivity.CPU], record_shapes=True, schedule=plan) as profiler:
        for _ in range(2 + options.steps):
            step()
            profiler.step()
    profiler.export_chrome_trace(options.trace)


if __name__ == "__main__":
    main()
