"""Which type each of a model's tensors gets, when the model as a whole is to have one."""

import re
from collections.abc import Mapping

from vocant.weights.writing import Recast, Source, compact, kind_of

# Codebooks say what codes mean, and voices are codes.
EXACT = re.compile(r"(.*/)?(codec\.(token_embd|keys)\.weight|voices)")
# Codes turn on an encoder's smallest differences, and DAC's last layer writes the samples.
FLOATING = re.compile(r"(.*/)?codec\.(encoder\..*|decoder\.6\.weight)")
# These cost much quality, and little time, since few of their rows are read.
TABLES = re.compile(r"(.*[./])?(token_embd|output)\.weight")


def shrunk(tensors: Mapping[str, Source], kind: str) -> dict[str, Recast]:
    """No matrix grows. Vectors become float32, as llama.cpp needs them."""
    return {name: _shrunk(name, source, kind) for name, source in tensors.items()}


def _shrunk(name: str, source: Source, kind: str) -> Recast:
    unchanged = Recast(source, kind_of(source))
    if EXACT.fullmatch(name):
        return unchanged
    if FLOATING.fullmatch(name):
        kind = "F16"
    elif TABLES.fullmatch(name) and kind != "F16":
        kind = "Q8_0"
    changed = compact(source, kind)
    return changed if changed.size <= unchanged.size or changed.kind == "F32" else unchanged
