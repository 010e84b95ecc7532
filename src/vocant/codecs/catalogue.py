"""Turn what a user calls a codec into a file, downloading and converting it once if need be."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vocant.codecs import stored
from vocant.codecs.decoders import WAVTOKENIZER
from vocant.errors import VocantError
from vocant.files import derived
from vocant.weights.catalogue import BUILTIN, CATALOGUE, download, locate
from vocant.weights.gguf import FORMAT, ModelFile

if TYPE_CHECKING:
    from vocant.codecs.published import Converted

ENCODEC = "facebook/encodec_24khz", "model.safetensors", "c1dbe2ae3f1de713481a3b3e7c47f357092ee040"
VOCOS = "charactr/vocos-encodec-24khz", "pytorch_model.bin"
DAC = "ibm-research/DAC.speech.v1.0", "weights_24khz_1.5kbps_v1.0.pth"
WAVTOKENIZER_ENCODER = (
    "OuteAI/wavtokenizer-large-75token-interface",
    "encoder/encoder_model.pt",
    "16717eec69a9d98a5e53de6af893933962d2321c",
)
NAMES = (BUILTIN, "dac", "encodec", "encodec-vocos", "wavtokenizer")
KINDS = ("F16", "Q8_0", "Q5_0", "Q4_0")  # that can be written without llama.cpp
ENCODER_SUFFIX = ".encoder.gguf"


def vocoder_file(vocoder: str | os.PathLike[str] | None) -> ModelFile:
    """Return a file with a decoder, by default WavTokenizer's."""
    name, _, kind = str(vocoder).upper().partition(":")
    if name == "DAC" and not Path(str(vocoder)).is_file():
        if kind and kind not in KINDS:
            raise VocantError(f"DAC comes in {', '.join(KINDS)}, not in {kind}")
        return _from_checkpoint(download(*DAC), kind or None)
    file = ModelFile(locate("wavtokenizer" if vocoder is None else vocoder))
    file = file.part("vocoder") or file
    if stored.CODEBOOKS in file.tensors:
        file.require_format()
    elif file.architecture != WAVTOKENIZER:
        raise file.fault(f"holds a {file.architecture!r} network, not a vocoder (-mv)")
    return file


def own_encoder(vocoder: ModelFile) -> ModelFile | None:
    """The vocoder's encoder, if it is in the same file or beside it."""
    if stored.CODEBOOKS in vocoder.tensors:
        return vocoder
    beside = encoder_beside(vocoder)
    return ModelFile(beside) if beside else ModelFile(vocoder.path).part("encoder")


def encoder_beside(vocoder: ModelFile) -> Path | None:
    return path if (path := vocoder.path.with_suffix(ENCODER_SUFFIX)).exists() else None


def codec_file(codec: str, levels: int | None = None) -> ModelFile:
    """Return a file with the codec's encoder, and with its decoder unless it is WavTokenizer."""
    if file := encodec_file(codec, levels):
        return file
    name = codec.lower().partition(":")[0]
    if name == "dac" or (name in CATALOGUE and name.startswith("outetts-1.0")):
        return vocoder_file("dac")
    if name in CATALOGUE:
        return _from_checkpoint(download(*WAVTOKENIZER_ENCODER))
    if codec.lower().endswith((".pt", ".pth", ".ckpt")):
        return _from_checkpoint(Path(codec))
    if name != BUILTIN and not os.path.exists(codec) and "/" not in codec:  # noqa: PTH110
        raise VocantError(f"{codec!r} is no file or known codec ({', '.join(NAMES)})")
    file = ModelFile(locate(codec))
    if not (encoder := own_encoder(file.part("vocoder") or file)):
        raise file.fault(
            "holds no codec's encoder: for OuteTTS, name the codec wavtokenizer or dac"
        )
    encoder.require_format()
    return encoder


def encodec_file(codec: str, levels: int | None) -> ModelFile | None:
    """With just so many levels, if `codec` names EnCodec or a folder that holds it."""
    name, local = codec.lower(), Path(codec, ENCODEC[1])
    named = name in ("encodec", "encodec-vocos", ENCODEC[0], VOCOS[0])
    if not named and not Path(local).is_file():
        return None
    from vocant.codecs.published.encodec import BANDWIDTHS, encodec

    if (levels := BANDWIDTHS[-1] if levels is None else levels) not in BANDWIDTHS:
        raise VocantError(f"EnCodec has 2, 4 or 8 levels, not {levels}")
    source = download(*ENCODEC) if named else local
    vocos = download(*VOCOS) if named and "vocos" in name else None
    return _converted(partial(encodec, source, vocos, levels), None, source, vocos, levels)


def _from_checkpoint(source: Path, kind: str | None = None) -> ModelFile:
    def convert() -> Converted:
        from vocant.codecs.published import dac, understanding, wavtokenizer
        from vocant.weights.checkpoints import read_checkpoint

        checkpoint = read_checkpoint(source)
        with understanding(source, "DAC or of WavTokenizer's encoder"):
            return (dac.codec if dac.is_dac(checkpoint) else wavtokenizer.encoder)(checkpoint)

    return _converted(convert, kind, source)


def _converted(convert: Callable[[], Converted], kind: str | None, *inputs: object) -> ModelFile:
    if not (path := derived("codecs", ".gguf", FORMAT, kind, *inputs)).exists():
        convert().write(path, kind)
    return ModelFile(path)
