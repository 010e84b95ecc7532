"""From random weights, AR and NAR networks learn one utterance, and then write all of its codes.

python examples/one_utterance.py work --backbone retnet
"""

import argparse
import logging
import sys
from pathlib import Path

import numpy as np
import torch

import vocant
from vocant.codecs.catalogue import codec_file
from vocant.decoding.sampling import Sampling
from vocant.families import Take
from vocant.families.valle.cues import entries_of, speaking
from vocant.loading import decoder_in
from vocant.networks.blocks import BLOCKS
from vocant.training.data.dataset import Dataset, DatasetWriter, Notes, read_summary
from vocant.training.data.preparation import Preparation
from vocant.training.run import Run

TEXT = "I will not ask a second time"
NETWORK = {"layers": 2, "width": 128, "heads": 2, "epochs": None, "learning_rate": 0.004}


def prepare(folder: Path, codec: str, given: Path | None) -> Dataset:
    """The built-in model says the utterance, unless its codes are given."""
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    if not (corpus / "0.txt").exists():
        vocant.load().say(TEXT, seed=0).save(corpus / "0.wav")
        (corpus / "0.txt").write_text(TEXT)
    data = Preparation(corpus, folder / "data", codec, align=False).run()
    if given:
        codes = torch.load(given, weights_only=True)[0].T.numpy()
        notes = Notes("corpus", data[0].spoken, data[0].entries, [len(codes)])
        with DatasetWriter(data.folder, read_summary(data.folder)["settings"]) as writer:
            if given.name not in writer.lines:
                writer.add(given.name, [notes], codes, decoder_in(codec_file(codec)).decode(codes))
            writer.finish([given.name])
    return Dataset(data.folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", choices=BLOCKS, default="transformer")
    parser.add_argument("--codec", default="encodec")
    parser.add_argument("--codes", type=Path, help="a (1, levels, frames) tensor, such as qnt.pt")
    parser.add_argument("--steps", type=int, default=120, help="for the AR network")
    arguments = parser.parse_args()

    data = prepare(arguments.folder, arguments.codec, arguments.codes)
    run, wanted = arguments.folder / arguments.backbone, data.codes(data.frames(0))
    settings = {
        "layout": "plain",
        "backbone": arguments.backbone,
        "prompt_seconds": len(wanted) / data.shape.frame_rate,  # it is its own prompt
        "ar": NETWORK | {"steps": arguments.steps},
        "nar": NETWORK | {"steps": 4 * arguments.steps},  # a step teaches it only one level
        "decoder": {"steps": 0},
    }
    Run(data.folder, run, settings).train()

    model = vocant.load(run / "model.gguf").family
    cue = speaking(model.voice(None), entries_of(tuple(TEXT.split()), "en-us"))
    take = Take([], sampling=Sampling(temperature=0))
    job = take.start(model.scheduler, lambda take: model.writer.write(take, cue))
    while not job.over:
        model.scheduler.step()
    codes = model.writer.complete(take, cue)
    for name, levels in [("first-level", codes[:, :1]), ("all-levels", codes)]:
        vocant.Speech(model.codec.decode(levels), model.sample_rate, []).save(run / f"{name}.wav")

    print(f"wrote {len(codes)} frames, of {len(wanted)}")
    if len(codes) == len(wanted):
        print("right at each level:", *(f"{share:.1%}" for share in (codes == wanted).mean(0)))
    return not np.array_equal(codes, wanted)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vocant").setLevel(logging.INFO)
    try:
        sys.exit(main())
    except vocant.VocantError as error:
        sys.exit(str(error))
