import json
from dataclasses import replace

import openai
import pytest

from support import outetts, recordings
from vocant.server.models import Model
from vocant.voices import library, published


def listed(served, **options):
    voices = served.http.get("/v1/audio/voices", **options).json()["voices"]
    return {voice["id"]: voice["models"] for voice in voices if voice["name"] == voice["id"]}


@pytest.mark.parametrize("kind", ["wav", "m4a", "aac", "mp3", "flac", "opus"])
def test_a_voice_is_created_used_and_deleted(served, builtin, quick_cloning, tmp_path, kind):
    (speech := builtin.say("Good morning.")).save(path := tmp_path / f"clip.{kind}")

    def create():
        sample = "../misleading.m3u8", path.read_bytes()
        return served.openai.audio.voices.create(name="Me", audio_sample=sample, consent="yes")

    assert create().id == "me"
    assert quick_cloning == [pytest.approx(speech.duration, abs=0.15)]
    assert listed(served)["me"] == ["builtin", "oute"]
    assert served.speak(voice={"id": "me"}, seed=1).content != served.speak(seed=1).content
    with pytest.raises(openai.ConflictError):
        create()
    assert served.http.delete("/v1/audio/voices/me").json()["deleted"]
    assert served.speak(voice="me").status_code == 400
    assert served.http.delete("/v1/audio/voices/me").status_code == 404


@pytest.mark.parametrize(
    ("name", "clip", "status", "param"),
    [
        ("me", b"RIFF and no more", 400, "audio_sample"),
        ("me", b"#EXTM3U", 400, "audio_sample"),
        ("me", bytes(10 * 2**20 + 1), 413, "audio_sample"),
        ("../me", b"RIFF", 400, "name"),
        ("female", b"RIFF", 409, "name"),
        ("en_male_2", b"RIFF", 409, "name"),
    ],
    ids=range(6),
)
def test_a_bad_upload_is_refused(served, own_voices, name, clip, status, param):
    files = {"audio_sample": ("clip.wav", clip)}
    response = served.http.post("/v1/audio/voices", data={"name": name}, files=files)
    error = response.json()["error"]
    assert (response.status_code, error["param"]) == (status, param)
    assert "vocant-" not in error["message"]  # the temporary folder
    assert not library.names()


def test_a_voice_that_is_replaced_on_disk_is_heard_afresh(served, own_voices):
    recordings.store("me")
    before = served.speak(voice="me", seed=1).content
    other = replace(recordings.RECORDING, samples=recordings.RECORDING.samples[::-1] ** 3)
    library.write_recording(library.file_of("me"), other)
    assert served.speak(voice="me", seed=1).content != before


def test_open_webui_gets_its_lists_without_the_key_but_no_cloned_voice(serve, own_voices):
    recordings.store("me")
    running = serve(key="key")
    assert running.http.get("/v1/audio/models").status_code == 200
    assert listed(running).keys() & {"female", "me"} == {"female"}
    assert "me" in listed(running, headers={"authorization": "Bearer key"})


def test_a_request_cannot_name_a_file(served, builtin, oute, tmp_path, own_voices):
    builtin.say("Good morning.").save(clip := tmp_path / "clip.wav")
    recordings.store("me")
    for model, path in [("builtin", clip), ("oute", oute / "speaker.json")]:
        for voice in (path, library.file_of("me")):
            assert served.speak(model=model, voice=str(voice)).status_code == 400
    assert served.speak(model=str(oute / "llm.gguf")).status_code == 404
    (lexicon := tmp_path / "lexicon").write_text("morning = evening")
    assert served.speak(lexicon=str(lexicon), seed=1).content == served.speak(seed=1).content


def test_a_published_voice_is_served_once_it_is_here_and_never_downloaded(
    served, server, tmp_path, monkeypatch, oute_tts, oute
):
    monkeypatch.setattr(published, "ADDRESS", server.url)
    monkeypatch.setattr(published, "cache_folder", lambda: tmp_path)
    ssml = '<speak><voice name="en_female_1">Hi.</voice></speak>'
    assert "en_female_1" not in listed(served)
    assert served.speak(model="oute", voice="en_female_1").status_code == 400
    assert served.speak(model="oute", input=ssml).status_code == 400
    with served.socket() as live:
        live.send(json.dumps({"type": "speech.start", "model": "oute", "voice": "speaker"}))
        live.send(json.dumps({"type": "speech.text", "text": f"{ssml} And so on. "}))
        assert "en_female_1" in json.loads(live.recv())["error"]["message"]
    assert not server.asked

    (tmp_path / "speakers").mkdir()
    (tmp_path / "speakers" / "en_female_1.json").write_text(json.dumps(outetts.SPEAKER))
    assert served.speak(model="oute", input=ssml).status_code == 200
    model = Model("oute", oute_tts, [str(oute / "speaker.json")])
    assert (model.voice_for("nova"), model.voice_for("onyx")) == ("en_female_1", "speaker")
