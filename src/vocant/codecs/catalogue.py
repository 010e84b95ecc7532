"""Turn what a user calls a codec into a file, downloading and converting it once if need be."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vocant.codecs import stored
from vocant.errors import VocantError
from vocant.files import cache_folder
from vocant.weights.catalogue import BUILTIN, download, locate
from vocant.weights.gguf import FORMAT, ModelFile

ENCODEC = "facebook/encodec_24khz", "model.safetensors", "c1dbe2ae3f1de713481a3b3e7c47f357092ee040"
VOCOS = "charactr/vocos-encodec-24khz", "pytorch_model.bin"
WAVTOKENIZER = (
    "OuteAI/wavtokenizer-large-75token-interface",
    "encoder/encoder_model.pt",
    "16717eec69a9d98a5e53de6af893933962d2321c",
)
NAMES = (BUILTIN, "encodec", "encodec-vocos", "wavtokenizer")
OUTETTS_NAMES = ("outetts-0.2", "wavtokenizer")


def codec_file(codec: str, levels: int | None = None) -> ModelFile:
    """Return a file with the codec's encoder, and with its decoder unless it is WavTokenizer."""
    if file := encodec_file(codec, levels):
        return file
    name = codec.lower()
    if (named := name.partition(":")[0] in OUTETTS_NAMES) or name.endswith(".pt"):
        from vocant.codecs.published import convert_wavtokenizer

        source = download(*WAVTOKENIZER) if named else Path(codec)
        return _converted(partial(convert_wavtokenizer, source), source)
    if name != BUILTIN and not os.path.exists(codec) and "/" not in name:  # noqa: PTH110
        raise VocantError(f"{codec!r} is no file or known codec ({', '.join(NAMES)})")
    file = ModelFile(locate(codec))
    if stored.CODEBOOKS not in file.tensors:
        raise file.fault("holds no codec's encoder: for OuteTTS, name the codec wavtokenizer")
    file.require_format()
    return file


def encodec_file(codec: str, levels: int | None) -> ModelFile | None:
    """With just so many levels, if `codec` names EnCodec or a folder that holds it."""
    name, local = codec.lower(), Path(codec, ENCODEC[1])
    named = name in ("encodec", "encodec-vocos", ENCODEC[0], VOCOS[0])
    if not named and not os.path.isfile(local):  # noqa: PTH113 (never raises)
        return None
    from vocant.codecs.published import BANDWIDTHS, convert_encodec

    if (levels := BANDWIDTHS[-1] if levels is None else levels) not in BANDWIDTHS:
        raise VocantError(f"EnCodec has 2, 4 or 8 levels, not {levels}")
    source = download(*ENCODEC) if named else local
    vocos = download(*VOCOS) if named and "vocos" in name else None
    return _converted(partial(convert_encodec, source, vocos, levels), source, vocos, levels)


def _converted(convert: Callable[[Path], None], *inputs: object) -> ModelFile:
    stamps = [
        (each.resolve(), each.stat().st_mtime_ns) if isinstance(each, Path) else each
        for each in inputs
    ]
    digest = hashlib.sha256(repr([FORMAT, *stamps]).encode()).hexdigest()[:16]
    if not (path := cache_folder() / "codecs" / f"{digest}.gguf").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        convert(path)
    return ModelFile(path)
