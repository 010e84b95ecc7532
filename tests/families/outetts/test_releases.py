import numpy as np
import pytest

import vocant
from support.prompts import play, take_of
from vocant import VocantError
from vocant.families.outetts.releases import release_of
from vocant.voices.speakers import Speaker
from vocant.weights.gguf import ModelFile

TEXT = "The other weather, then."


def test_a_release_is_told_by_its_file(release):
    assert release_of(ModelFile(release.file)).name == f"outetts-{release.name}"


def test_every_release_speaks_and_times_its_words(release, speaker_path):
    speech = release.tts.say(TEXT, voice=speaker_path, seed=0)
    assert [word.text for word in speech.words] == TEXT.split()
    assert all(word.end > word.start for word in speech.words)
    assert speech.samples.std() > 0.01


@pytest.mark.parametrize("release", ["0.3", "1.0"], indirect=True)
def test_the_first_segment_can_set_the_voice(release):
    family, take, nobody = release.tts.family, take_of("Hi, there"), Speaker()
    play(family, take, nobody, lambda ask: ask.among.outputs[1])
    voice = family.voice_after(take, nobody)
    assert [entry.word for entry in voice.entries] in (["hi,", "there"], ["Hi,", "there."])
    assert voice.codes == take.codes
    play(family, take_of("more"), voice, lambda ask: ask.among.outputs[1])


def test_parts_of_the_wrong_generation_are_refused_by_both_names(released, oute):
    old, new = released("0.3"), released("1.0")
    with pytest.raises(VocantError, match=r"OuteTTS 1\.0, which needs DAC.* is WavTokenizer"):
        vocant.load(new.file, old.vocoder)
    with pytest.raises(VocantError, match=r"OuteTTS 0\.3, which needs WavTokenizer.* is DAC"):
        vocant.load(old.file, new.vocoder)
    with pytest.raises(
        VocantError, match=r"for OuteTTS 0\.1 to 0\.3, and the model is OuteTTS 1\.0"
    ):
        new.tts.say("Hi", voice=oute / "speaker.json")


@pytest.mark.parametrize("release", ["0.1"], indirect=True)
def test_a_language_that_the_release_lacks_is_refused(release, speaker_path):
    with pytest.raises(VocantError, match="German"):
        release.tts.say("Guten Tag", voice=speaker_path, language="de")


@pytest.mark.parametrize("release", ["0.3"], indirect=True)
def test_what_cannot_be_spelled_is_reported_and_stops_nothing(release, speaker_path, caplog):
    speech = release.tts.say("ー。\n\nの。", voice=speaker_path, language="ja")
    assert speech.words[-1].end > speech.words[-1].start
    assert "no spelling for 'ー'" in caplog.text


@pytest.mark.parametrize("release", ["0.2", "1.0"], indirect=True)
def test_a_seeded_stream_is_the_same_however_far_others_step_it(release, speaker_path, monkeypatch):
    def heard():
        chunks = release.tts.stream(f"{TEXT} So, now.", voice=speaker_path, seed=0, speed=1.2)
        return np.concatenate([chunk.samples for chunk in chunks])

    alone, step, rng = heard(), release.tts.family.scheduler.step, np.random.default_rng(0)
    monkeypatch.setattr(
        release.tts.family.scheduler, "step", lambda: [step() for _ in range(rng.integers(200))]
    )
    assert np.array_equal(heard(), alone)
