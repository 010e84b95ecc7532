"""Choose what runs a model file, and on how many threads."""

import re
from typing import TYPE_CHECKING

from vocant.backends import Engine
from vocant.errors import VocantError, require_torch
from vocant.weights.gguf import ModelFile

if TYPE_CHECKING:
    import torch


def open_engine(file: ModelFile, threads: int | None = None, device: str | None = None) -> Engine:
    if device is not None and device.lower() != "cpu":
        gpu = torch_device(device)
        import torch

        from vocant.backends.torch.engine import TorchEngine

        return TorchEngine(file, gpu, torch.float16)
    from vocant.backends.cpu.backend import CpuBackend

    return CpuBackend(file, thread_count(threads))


def torch_device(name: str | None) -> torch.device:
    """With None, a CUDA GPU if there is one."""
    name = name and name.lower()
    if not (parts := re.fullmatch(r"cpu|mps|cuda(?::(0|[1-9][0-9]?))?", name or "cpu")):
        raise VocantError(f"the device must be cpu, cuda, cuda:N or mps, not {name!r}")
    require_torch(f"the device {name}")
    import torch

    if not name or name == "cpu":
        return torch.device("cuda" if not name and torch.cuda.is_available() else "cpu")
    if int(parts[1] or 0) >= (torch.mps if name == "mps" else torch.cuda).device_count():
        raise VocantError(f"PyTorch {torch.__version__} finds no {name} device on this machine")
    return torch.device(name)


def thread_count(wanted: int | None) -> int:
    """By default one for each core that the process may use: a second would only spin beside it."""
    import loky
    import psutil

    allowed: int = loky.cpu_count()  # follows affinity and a container's quota
    if wanted is None:
        return min(allowed, psutil.cpu_count(logical=False) or allowed)
    if wanted < 1:
        raise VocantError(f"threads must be 1 or more, not {wanted}")
    return min(wanted, allowed)
