"""`vocant convert`: a published model or codec to GGUF, or a GGUF to a smaller one."""

import logging
import shutil
from contextlib import ExitStack
from pathlib import Path

import gguf

from vocant.codecs.catalogue import ENCODEC, ENCODER_SUFFIX, KINDS, encoder_beside
from vocant.codecs.decoders import has_decoder
from vocant.codecs.published import Checkpoint, Converted, dac, encodec, understanding, wavtokenizer
from vocant.codecs.stored import CODEBOOKS
from vocant.conversion.language_models import write_language_model
from vocant.errors import VocantError
from vocant.files import files_under, read_json, replacing, require_writable
from vocant.loading import Source, decoder_in, encoder_in
from vocant.weights.checkpoints import read_checkpoint
from vocant.weights.gguf import ModelFile
from vocant.weights.shrinking import shrunk
from vocant.weights.writing import settings_of, write_model

log = logging.getLogger(__name__)

SPLIT = ("decoder_model.pt", "encoder_model.pt")


def convert(source: Source, target: Source, kind: str = "Q8_0") -> None:
    source, target = Path(source), Path(target)
    if (kind := kind.upper()) not in KINDS:
        raise VocantError(f"the type must be one of {', '.join(KINDS)}, not {kind}")
    if target.exists() and source.exists() and _holds(source, target):
        raise VocantError(f"{target} is the source or a part of it: name another output")
    require_writable(target)
    if source.suffix.lower() == ".gguf":
        _shrink(ModelFile(source), target, kind)
    elif not source.is_dir():
        _write_codec(read_checkpoint(source), source, target, kind)
    elif parts := [path for path in files_under(source) if path.name in SPLIT]:
        if len(parts) > len({path.name for path in parts}):
            raise VocantError(f"{source} holds more than one WavTokenizer")
        tensors = {name: x for part in parts for name, x in read_checkpoint(part).items()}
        _write_codec(tensors, source, target, kind)
    elif not isinstance(config := read_json(source / "config.json"), dict):
        raise VocantError(f"{source / 'config.json'} does not describe a model")
    elif config.get("model_type") == "encodec":
        whole = encodec.encodec(source / ENCODEC[1], None, encodec.BANDWIDTHS[-1])
        _write_checked({target: whole}, source, kind)
    else:
        write_language_model(source, config, target, kind, described(kind))


def described(kind: str) -> dict[str, object]:
    return {
        "general.file_type": int(gguf.LlamaFileType[f"MOSTLY_{kind}"]),
        "general.quantization_version": gguf.GGML_QUANT_VERSION,
    }


def _holds(source: Path, target: Path) -> bool:
    """An earlier result may lie in the source's folder, and be replaced."""
    within = any(x.resolve().is_relative_to(source.resolve()) for x in (target, target.parent))
    return (within and target.suffix.lower() != ".gguf") or source.samefile(target)


def _shrink(file: ModelFile, target: Path, kind: str) -> None:
    if "vocant.format" in file.metadata:
        file.require_format()
    tensors = shrunk(file.tensors, kind)
    if not any(x.size < file.tensors[name].mapped.nbytes for name, x in tensors.items()):
        raise file.fault(f"would be no smaller in {kind}")
    write_model(target, file.architecture, settings_of(file) | described(kind), tensors)
    if encoder := encoder_beside(file):
        with replacing(target.with_suffix(ENCODER_SUFFIX)) as draft:
            shutil.copyfile(encoder, draft)


def _write_codec(checkpoint: Checkpoint, source: Path, target: Path, kind: str) -> None:
    parts = {}
    with understanding(source, "WavTokenizer or DAC"):
        if dac.is_dac(checkpoint):
            parts[target] = dac.codec(checkpoint)
        elif not wavtokenizer.has_decoder(checkpoint):
            parts[target] = wavtokenizer.encoder(checkpoint)
        else:
            parts[target] = wavtokenizer.decoder(checkpoint)
            if wavtokenizer.has_encoder(checkpoint):
                parts[target.with_suffix(ENCODER_SUFFIX)] = wavtokenizer.encoder(checkpoint)
    _write_checked(parts, source, kind)
    if len(parts) > 1:
        log.info("its encoder, which cloning needs, is in %s", target.with_suffix(ENCODER_SUFFIX))


def _write_checked(parts: dict[Path, Converted], source: Path, kind: str) -> None:
    """No file appears unless all of them can be loaded."""
    with ExitStack() as drafts:
        for path, part in parts.items():
            part.write(draft := drafts.enter_context(replacing(path)), kind)
            try:
                file = ModelFile(draft)
                if CODEBOOKS in file.tensors:
                    encoder_in(file)
                if CODEBOOKS not in file.tensors or has_decoder(file):
                    decoder_in(file)
            except VocantError as error:
                raise VocantError(str(error).replace(str(draft), str(source))) from error
