"""The one exception that callers need to catch."""

from importlib.util import find_spec


class VocantError(Exception):
    """Something that the user can put right. The message is one line that names the cause."""


def require_torch(purpose: str) -> None:
    if not all(map(find_spec, ["torch", "transformers", "accelerate"])):
        raise VocantError(f"{purpose} needs PyTorch: install Vocant with its [torch] extra")
