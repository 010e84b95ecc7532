"""`vocant pack`: an OuteTTS, its codec and some voices in one file."""

from collections.abc import Sequence
from pathlib import Path

from vocant.codecs.catalogue import own_encoder, vocoder_file
from vocant.delivery import require_targets
from vocant.errors import VocantError
from vocant.families.outetts.model import OuteTts
from vocant.families.outetts.releases import default_vocoder
from vocant.loading import Source, load, model_file
from vocant.voices import library
from vocant.voices.speakers import speaker_json
from vocant.weights.writing import Stored, settings_of, write_model


def pack(
    model: Source, target: Source, vocoder: Source | None = None, voices: Sequence[Source] = ()
) -> None:
    """The first voice becomes the default. With none, the model's default is packed."""
    require_targets([target := Path(target)], [model, vocoder, *voices])
    if not isinstance(family := load(model, vocoder).family, OuteTts):
        raise VocantError(f"{model} is a VALL-E, which already holds its codec and its voices")
    file = model_file(model)
    parts = {"vocoder": (codec := vocoder_file(vocoder or default_vocoder(file)))}
    if (encoder := own_encoder(codec)) and encoder is not codec:
        parts["encoder"] = encoder
    require_targets([target], [part.path for part in (file, *parts.values())])

    # A cloned voice is meant even if an older one of its name is packed already.
    named = {Path(voice).stem.lower(): library.find(voice) or voice for voice in voices}
    if len(named) < len(voices):
        raise VocantError("two of the voices would have the same name")
    own = [name.decode() for name in file.setting("vocant.voices", list, [])]
    named |= {name: name for name in own if name not in named}
    speakers = {name: family.voice(voice) for name, voice in named.items()}
    if not speakers and (default := family.voice(None)):
        speakers[family.voices[0]] = default

    bare = file.part("") or file  # without what may have been packed into it before
    settings = settings_of(bare)
    settings["vocant.voices"] = list(speakers)
    settings["vocant.speakers"] = list(map(speaker_json, speakers.values()))
    tensors: dict[str, Stored] = {**bare.tensors}
    for prefix, part in parts.items():
        facts = settings_of(part) | {"general.architecture": part.architecture}
        settings |= {f"{prefix}/{key}": value for key, value in facts.items()}
        tensors |= {f"{prefix}/{name}": tensor for name, tensor in part.tensors.items()}
    write_model(target, file.architecture, settings, tensors)
