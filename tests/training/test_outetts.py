"""Training in OuteTTS's format: from nothing, in full and by LoRA."""

import json
import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import vocant
from support import outetts, tones
from support.networks import random_network
from support.running import Runner, error, llama_cpp_outputs
from vocant.backends.torch.layers import CPU
from vocant.training.data.dataset import Dataset
from vocant.training.data.preparation import Preparation
from vocant.training.lessons.outetts import OuteLesson, speaker_of
from vocant.training.recipe import CodecRecipe, Stage
from vocant.training.run import CHECKPOINT, Run
from vocant.weights.gguf import ModelFile

CODEC = CodecRecipe(sample_rate=9600, fft_size=256, hop=128, bands=24, stack=1, levels=1, size=32)


@pytest.fixture(scope="module")
def data(tone_corpus, wavtokenizer, tmp_path_factory):
    """In the codes of a WavTokenizer."""
    return prepared(tone_corpus, wavtokenizer.file, tmp_path_factory.mktemp("data"))


def prepared(tone_corpus, codec, folder):
    rows = tone_corpus.read_text().splitlines()[:8]
    rows = [
        row | {"times": [time - 0.08 for time in row["times"]]} for row in map(json.loads, rows)
    ]
    rows = [row | {"audio": str(tone_corpus.with_name(row["audio"]))} for row in rows]
    (folder / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Preparation(folder / "clips.jsonl", folder / "data", str(codec)).run()
    return folder / "data"


def agrees_with_llama_cpp(path, bound=0.03):
    tokens = np.arange(200, 260)
    return error(Runner(path).logits(tokens), llama_cpp_outputs(path, tokens)) < bound


def test_a_new_model_speaks_through_the_outetts_path(tone_corpus, tmp_path):
    Preparation(tone_corpus, tmp_path / "data", CODEC).run()
    decoder = tones.NETWORK | {"steps": 400, "learning_rate": 0.02, "layers": 1}
    model = tones.train(tmp_path / "data", tmp_path / "run", 200, layout="outetts", decoder=decoder)
    tts = vocant.load(model)
    assert (type(tts.family).__name__, tts.voices) == ("OuteTts", ["flute", "horn"])
    for voice, name in [(model.with_name("speaker.json"), "flute"), ("horn", "horn")]:
        speech = tts.say("green red green", voice=voice, temperature=0, repetition_penalty=1)
        assert tones.words_in(speech.samples, name, 9600) == ["green", "red", "green"]
    assert agrees_with_llama_cpp(model)


def test_an_example_is_the_official_format_and_its_loss_that_of_transformers(data, oute):
    dataset, tokenizer = Dataset(data), outetts.tokenizer()
    lesson = OuteLesson(dataset, Stage(), ModelFile(oute / "llm.gguf"), 0, CPU)
    example = lesson.example(0, np.random.default_rng(0))
    tokens = [*example.tokens[:, 0].tolist(), int(example.targets[-1])]
    text = tokenizer.decode(tokens, False).replace(" ", "")
    last = speaker_of(dataset, 0, lesson.dialect).entries[-1]
    codes = "".join(f"<|{code}|>" for code in last.codes)
    assert text.startswith("<|im_start|>Ċ<|text_start|>")
    assert text.endswith(
        f"Ċ{last.word}<|t_0.21|><|code_start|>{codes}<|code_end|>Ċ<|audio_end|>Ċ<|im_end|>"
    )

    labels = torch.tensor([tokens])
    labels[0, : tokens.index(tokenizer.token_to_id("<|audio_start|>")) + 2] = -100
    theirs = random_network("qwen2", tokenizer.get_vocab_size(), tie_word_embeddings=True)
    (score,) = lesson.scores([example]).values()
    wanted = theirs(torch.tensor([tokens]), labels=labels).loss
    assert float(score.loss) / score.positions == pytest.approx(float(wanted), rel=2e-3)


@pytest.mark.parametrize("lora", [0, 4])
def test_fine_tuning_exports_what_it_learned(data, oute, tmp_path, lora):
    stage = {"steps": 15, "epochs": None, "learning_rate": 0.01, "accumulation": 1}
    settings = {"from": str(oute / "llm.gguf"), "lora": lora, "ar": stage}
    Run(data, tmp_path, settings, str(oute / "vocoder.gguf"), threads=1).train()
    files = ModelFile(oute / "llm.gguf"), ModelFile(tmp_path / "model.gguf")

    def loss(lesson):
        (score,) = lesson.scores([lesson.example(0, np.random.default_rng(0))]).values()
        return float(score.loss)

    before, after = (loss(OuteLesson(Dataset(data), Stage(), file, 0, CPU)) for file in files)
    trained = OuteLesson(Dataset(data), Stage(), files[0], lora, CPU)
    for name, values in load_file(tmp_path / CHECKPOINT).items():
        if "/" not in name:
            trained.parameters[name.removeprefix("ar:")].copy_(values)
    assert after < 0.85 * before
    assert after == pytest.approx(loss(trained), rel=0.01)
    tables = (file.tensor("token_embd.weight").floats() for file in files)
    assert np.array_equal(*tables) == bool(lora)

    assert agrees_with_llama_cpp(tmp_path / "model.gguf")
    assert vocant.load(tmp_path / "model.gguf", oute / "vocoder.gguf").voices[0] == "flute"
    assert list((tmp_path / "samples").iterdir())


@pytest.mark.parametrize("name", ["0.3-1b", "1.0"])
def test_later_releases_are_fine_tuned_in_their_own_form(released, name, tone_corpus, tmp_path):
    release, run = released(name), tmp_path / "run"
    data = prepared(tone_corpus, release.vocoder, tmp_path)
    lesson = OuteLesson(Dataset(data), Stage(), ModelFile(release.file), 0, CPU)
    example = lesson.example(0, np.random.default_rng(0))
    text = "".join(release.tokenizer.convert_ids_to_tokens(example.tokens[:, 0].tolist()))
    form = {
        "0.3-1b": r"<.audio_start.>Ċ[a-z]+<.t_.*<.\d+.><.space.>Ċ.*<.\d+.>Ċ<.audio_end.>Ċ$",
        "1.0": r"<.audio_start.>Ċ<.global_features_start.>(<.\w+.>){4}Ċ<.word_start.>.*_end.>Ċ$",
    }
    assert re.search(form[name], text)

    stage = {"steps": 2, "epochs": None, "accumulation": 1}
    Run(data, run, {"from": str(release.file), "ar": stage}, str(release.vocoder), 1).train()
    assert agrees_with_llama_cpp(run / "model.gguf", 0.04)  # each side's rounding costs over 0.02
    assert len(vocant.load(run / "model.gguf", release.vocoder).say("red", voice="flute").samples)
