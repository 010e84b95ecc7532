import json

import numpy as np
import pytest
import soundfile
import torch
from bs4 import BeautifulSoup
from click.testing import CliRunner
from PIL import Image

from vocant.cli import vocant
from vocant.evaluation.voiceprint import Voiceprinter

SENTENCES = ["Please turn off the light.", "<b>Zxqv</b> grbl, the window."]


def test_the_figures_and_the_page(builtin, tmp_path, monkeypatch):
    # The published encoder is a download. This one tells speech from noise, by its flat spectrum.
    def voiceprint(samples, rate):
        return np.eye(2)[int(np.diff(samples).std() > 1.3 * samples.std())]

    monkeypatch.setattr(Voiceprinter, "published", lambda: voiceprint)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.txt").write_text("\r\n\r\n".join(SENTENCES), "utf-8-sig")
    builtin.say("Good morning.", seed=0).save("voice.wav")
    soundfile.write("noise.wav", np.random.default_rng(0).uniform(-1, 1, 22_050), 22_050)
    arguments = "evaluate builtin --sentences test.txt --reference voice.wav --reference noise.wav"
    result = CliRunner().invoke(vocant, arguments, catch_exceptions=False)

    figures = json.loads((tmp_path / "evaluation" / "evaluation.json").read_text())
    worst, best = figures["sentences"]
    assert best["word_error"] == 0 < figures["word_error"] < worst["word_error"]
    assert figures["similarity"] == pytest.approx(0.5**0.5)
    assert f"word error: {figures['word_error']:.1%} on 2 sentences" in result.output
    page = BeautifulSoup((tmp_path / "evaluation" / "index.html").read_bytes(), "html.parser")
    assert [heading.text for heading in page("h2")] == SENTENCES[::-1]
    assert soundfile.info(f"evaluation/{page.audio['src']}").duration == worst["duration"]
    assert np.ptp(Image.open(f"evaluation/{page.img['src']}")) == 255


def test_a_voiceprint_is_blind_to_loudness_and_silence(builtin):
    torch.manual_seed(0)
    voiceprint, speech = Voiceprinter(), builtin.say(SENTENCES[0], seed=0).samples
    for weight in voiceprint.parameters():
        weight.data *= 3  # so that the input counts for more than the biases
    silence = np.zeros(44_100, np.float32)
    padded = np.concatenate([silence, speech, silence])
    plain, quiet, longer, backwards = (
        voiceprint(x, 22_050)
        for x in (padded, padded / 9, np.pad(padded, 44_100), padded[::-1].copy())
    )
    assert min(plain @ quiet, plain @ longer) > 0.9999 > plain @ backwards
    assert np.isfinite(voiceprint(silence[:10], 22_050)).all()
