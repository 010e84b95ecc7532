"""The GPU's engine: on the CPU, and on each GPU that there is."""

from functools import partial

import torch

from vocant.backends.torch.engine import TorchEngine

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.mps.is_available()]


def torch_engines(dtype=torch.float32):
    half = ", half" * (dtype == torch.float16)
    return {
        f"torch on {name}{half}": partial(TorchEngine, device=torch.device(name), dtype=dtype)
        for name in DEVICES
    }
