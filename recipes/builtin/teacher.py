"""Have a Piper voice read sentences aloud, and note where each word ends."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import soundfile
from huggingface_hub import hf_hub_download

from vocant.audio.levels import speech_gain
from vocant.files import replacing
from vocant.text.phonemes import phonemize
from vocant.text.segments import spoken_form
from vocant.text.words import is_pause, read_words

SAMPLE_RATE, HOP = 22_050, 256
# Far below Piper's defaults: its words are clearer, and a small network has less chance to fit.
SOUND_NOISE, TIMING_NOISE = 0.2, 0.1


def voice_file(name: str, suffix: str = "") -> str:
    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx{suffix}"
    return hf_hub_download("rhasspy/piper-voices", path)


class Teacher:
    def __init__(self, name: str, slowness: float | None = None) -> None:
        """With a `slowness` it reads steadily, and otherwise as Piper does by default."""
        self.config = json.loads(Path(voice_file(name, ".json")).read_text(encoding="utf-8"))
        usual = [self.config["inference"][k] for k in ("noise_scale", "length_scale", "noise_w")]
        self.scales = np.float32([SOUND_NOISE, slowness, TIMING_NOISE] if slowness else usual)
        model = onnx.load(voice_file(name))
        # The graph's only Ceil rounds each symbol's duration to frames.
        (ceil,) = (node for node in model.graph.node if node.op_type == "Ceil")
        model.graph.output.add().name = ceil.output[0]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.set_seed(0)
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def read(self, spoken: list[str]) -> tuple[np.ndarray, list[float]]:
        """Return samples, and the times at which each item starts and then the last one ends."""
        symbols, starts = "^", []
        readings = phonemize(spoken, self.config["espeak"]["voice"])
        for item, phonemes in zip(spoken, readings, strict=True):
            symbols += "" if is_pause(item) or symbols == "^" else " "
            starts.append(len(symbols))
            symbols += "".join(phonemes)
        starts.append(len(symbols))
        table = self.config["phoneme_id_map"]
        ids = [table[symbol][0] for symbol in "_".join(symbols + "$")]
        inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": self.scales}
        audio, frames = self.session.run(None, inputs)
        # A blank follows every symbol, and is shared equally with the next one.
        ends = np.cumsum(frames.ravel())
        times = [(ends[2 * at - 2] + ends[2 * at - 1]) / 2 * HOP / SAMPLE_RATE for at in starts]
        return audio.ravel(), [round(float(time), 4) for time in times]


def record(
    speaker: str, voice: tuple[str, float], sentences: dict[int, str], hours: float, folder: Path
) -> list[str]:
    """Add clips to `folder` until it has `hours` of these. Returns the lines of their manifest."""
    teacher, seconds, rows = Teacher(*voice), 0.0, []
    folder.mkdir(parents=True, exist_ok=True)
    for number, sentence in sentences.items():
        audio = folder / f"{speaker}-{number:05}.wav"
        if not (row := audio.with_suffix(".json")).exists():
            if not (spoken := spoken_form(read_words([sentence]))):
                continue
            samples, times = teacher.read(spoken)
            soundfile.write(audio, samples * speech_gain(samples), SAMPLE_RATE)
            fields = {"audio": audio.name, "text": sentence, "speaker": speaker, "times": times}
            with replacing(row) as draft:
                draft.write_text(json.dumps(fields))
        rows.append(row.read_text())
        if (seconds := seconds + soundfile.info(audio).duration) >= hours * 3600:
            break
    return rows
