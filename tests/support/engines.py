"""The GPU's engines: on the CPU, and on each GPU that there is."""

from functools import partial

import torch

from vocant.backends.torch.engine import TorchEngine


def torch_engines(dtype=torch.float32):
    kinds = {"torch": (TorchEngine, "cpu")}
    if torch.mps.is_available():
        kinds["mps"] = TorchEngine, "mps"
    if torch.cuda.is_available():
        from vocant.backends.torch.fused import FusedEngine

        kinds |= {"cuda": (TorchEngine, "cuda"), "fused": (FusedEngine, "cuda")}
    return {
        name + ", half" * (dtype == torch.float16): partial(
            kind, device=torch.device(device), dtype=dtype
        )
        for name, (kind, device) in kinds.items()
    }
