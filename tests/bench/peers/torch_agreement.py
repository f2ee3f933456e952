#!/usr/bin/env python3
"""Repeats a pass that vit_trace wrote, with torch_vit.py's model.

usage: torch_agreement.py TRACE.json
Prints one JSON line with the largest differences, each relative to its tensor's largest value.
"""
import json
import re
import sys
from pathlib import Path

import torch

from torch_vit import MaskedViT


def opo_name(name):
    name = name.replace("mlp.0", "expand").replace("mlp.2", "contract").replace("blocks.3", "norm")
    return re.sub(r"blocks\.(\d)", lambda match: f"block{int(match[1]) + 1}", name)


def laid_out(tensors, name, like):
    """opo keeps a linear layer's matrix as (inputs, outputs), and PyTorch its transpose."""
    values = torch.tensor(tensors[opo_name(name)])
    if name.endswith("weight") and like.dim() == 2:
        return values.view(like.T.shape).T
    return values.view(like.shape)


def difference(ours, theirs):
    return ((torch.as_tensor(ours) - theirs).abs().max() / theirs.abs().max()).item()


def main():
    trace = json.loads(Path(sys.argv[1]).read_text())
    model = MaskedViT()
    weights = dict(model.named_parameters())
    if sorted(map(opo_name, weights)) != sorted(trace["weights"]):
        sys.exit("the two models have different weights")
    model.load_state_dict({name: laid_out(trace["weights"], name, like) for name, like in weights.items()})

    seen = torch.tensor([trace["seen"]], requires_grad=True)
    outputs = model(torch.tensor(trace["inputs"]).view(1, 144, 192), seen)[0]
    outputs.backward(torch.tensor(trace["output_gradient"]))
    gradients = [difference(laid_out(trace["gradients"], name, w), w.grad) for name, w in weights.items()]
    print(json.dumps({"outputs": difference(trace["outputs"], outputs),
                      "weight gradients": max(gradients),
                      "counterfactual gradient": difference(trace["seen_gradient"], seen.grad[0])}))


if __name__ == "__main__":
    main()
