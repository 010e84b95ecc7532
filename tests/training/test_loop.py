"""Whatever happens to a run, and however it is shared out, it ends with the same weights."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from support import tones
from vocant import VocantError
from vocant.files import working_in, write_marker
from vocant.training.optimiser import Optimiser
from vocant.training.run import CHECKPOINT, SETTINGS, Run

STEPS = 24
EVERYTHING = {
    "tasks": ["speak", "denoise"],
    "ar": {"dropout": 0.1},
    "decoder": {"steps": 5, "batch": 128},
}


def weights(run):
    return load_file(run / CHECKPOINT)


def start(data, run, settings, program=("-m", "vocant")):
    lines = [f"{key} = {json.dumps(x)}" for key, x in settings.items() if not isinstance(x, dict)]
    for table in ("ar", "nar", "decoder"):
        pairs = {"epochs": 1000} | {k: x for k, x in settings[table].items() if x is not None}
        lines += [f"[{table}]", *(f"{key} = {json.dumps(x)}" for key, x in pairs.items())]
    (config := run.with_suffix(".toml")).write_text("\n".join(lines))
    arguments = ["train", data, "-o", run, "--config", config, "--threads", "1"]
    return subprocess.Popen(
        [sys.executable, *program, *arguments], stderr=subprocess.PIPE, text=True
    )


@pytest.fixture(scope="module")
def unbroken(tone_data, tmp_path_factory):
    return tones.train(tone_data, tmp_path_factory.mktemp("run"), STEPS, **EVERYTHING).parent


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_weights(tone_data, unbroken, tmp_path, stop):
    run, killed = tmp_path / "run", stop == signal.SIGKILL
    settings = tones.settings(STEPS, **EVERYTHING, checkpoint_seconds=0 if killed else 300)
    process = start(tone_data, run, settings)
    while (
        process.poll() is None
        and not (run / ("samples/0000003.wav" if killed else "curves")).exists()
    ):
        time.sleep(0.005)
    time.sleep(0.1)
    process.send_signal(stop)
    complaints = process.communicate()[1]
    assert process.returncode == (-stop if killed else 130), complaints
    assert (run / "model.gguf").exists()
    assert not torch.equal(*(weights(each)["ar:output.weight"] for each in (run, unbroken)))

    Run(tone_data, run, threads=1).train()  # with the settings that it was begun with
    torch.testing.assert_close(weights(run), weights(unbroken), rtol=0, atol=0)
    assert (run / "model.gguf").read_bytes() == (unbroken / "model.gguf").read_bytes()
    assert not list(run.glob(".*.partial"))


def test_two_processes_equal_one_with_twice_the_batch(tone_data, tmp_path):
    def settings(**stage):
        return tones.settings(8, ar=stage, nar=stage, decoder={"steps": 4} | stage)

    launcher = (
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        Path(tones.__file__).with_name("watched.py"),
    )
    process = start(tone_data, tmp_path / "two", settings(batch=256), launcher)
    Run(tone_data, tmp_path / "one", settings(batch=512), threads=1).train()
    Run(tone_data, tmp_path / "accumulated", settings(batch=128, accumulation=4), threads=1).train()
    Run(tone_data, tmp_path / "half", settings(batch=256), threads=1).train()
    complaints = process.communicate()[1]
    assert process.returncode == 0, complaints

    one, two, accumulated, half = (
        torch.cat(
            [x.ravel() for name, x in sorted(weights(tmp_path / run).items()) if "/" not in name]
        )
        for run in ("one", "two", "accumulated", "half")
    )
    assert max((one - two).norm(), (one - accumulated).norm()) < 1e-3 * (one - half).norm()


def test_mixed_precision_learns_as_full_precision_does(tone_data, unbroken, tmp_path):
    settings = tones.settings(STEPS, **EVERYTHING, precision="bf16")
    process = start(tone_data, tmp_path / "run", settings)
    assert "level 1 loss" in process.communicate()[1]
    mixed, full = (
        curve(run, "ar held out/loss, level 0")[-1] for run in (tmp_path / "run", unbroken)
    )
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.1)


def curve(run, tag):
    return [point.value for point in EventAccumulator(str(run / "curves")).Reload().Scalars(tag)]


def test_a_run_shows_curves_by_level_a_sample_and_its_held_out_sentences(unbroken):
    first, last = curve(unbroken, "ar training/loss, level 0")
    assert last < first
    assert 10 / 128 < curve(unbroken, "ar held out/top-10, level 0")[-1] <= 1
    assert curve(unbroken, "nar held out/top-10, level 1")
    assert (unbroken / "samples" / f"{STEPS:07}.wav").stat().st_size > 1000
    assert set() < {*(unbroken / "held-out.txt").read_text().split()} <= {"red", "green", "blue"}


def test_other_settings_do_not_spoil_a_run(tone_data, unbroken):
    before = [(unbroken / name).read_bytes() for name in (CHECKPOINT, SETTINGS)]
    with pytest.raises(VocantError, match=r"begun with another ar\.steps"):
        tones.train(tone_data, unbroken, STEPS + 1, **EVERYTHING)
    with working_in(unbroken, SETTINGS), pytest.raises(VocantError, match="another Vocant"):
        Run(tone_data, unbroken).train()
    assert before == [(unbroken / name).read_bytes() for name in (CHECKPOINT, SETTINGS)]


@pytest.mark.parametrize(("notes", "cause"), [('{"format": 99}', "newer Vocant"), ("[", "damaged")])
def test_a_checkpoint_that_cannot_be_read(tone_data, tmp_path, notes, cause):
    write_marker(tmp_path / SETTINGS)
    save_file({"a": torch.ones(1)}, tmp_path / CHECKPOINT, {"vocant": notes})
    with pytest.raises(VocantError, match=cause):
        tones.train(tone_data, tmp_path, 4)


def test_a_model_without_its_checkpoint_is_not_overwritten(tone_data, unbroken, tmp_path):
    run = shutil.copytree(unbroken, tmp_path / "run", ignore=shutil.ignore_patterns(CHECKPOINT))
    with pytest.raises(VocantError, match="holds a model, but no checkpoint"):
        Run(tone_data, run).train()


def test_a_diverged_run_says_so_and_saves_nothing(tone_data, tmp_path):
    with pytest.raises(VocantError, match=r"diverged.*ar\.learning_rate"):
        tones.train(tone_data, tmp_path, 8, ar={"learning_rate": 1e30})
    assert not (tmp_path / CHECKPOINT).exists()


def test_muon_matches_pytorch_s():
    torch.manual_seed(0)
    ours = torch.randn(24, 8)
    theirs = ours.clone()
    optimisers = (
        Optimiser({"blk.0.matrix": ours}, 0.1, muon=True, precision="no"),
        torch.optim.Muon([theirs], adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(24, 8)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.5
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.03, rtol=0)
