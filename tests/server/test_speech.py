"""OpenAI's speech API, through OpenAI's own client. FFmpeg decodes what comes back."""

import base64
import io
from dataclasses import fields

import av
import numpy as np
import openai
import pysubs2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from vocant.decoding.sampling import Sampling
from vocant.remote.relay import Relay
from vocant.server.schema import Settings

TEXT = "Good morning. It costs $5."
CONTAINERS = {"mp3": "mp3", "opus": "ogg", "aac": "aac", "flac": "flac", "wav": "wav"}


def speak(served, text=TEXT, model="tts-1", voice="alloy", extra=None, **options):
    return served.openai.audio.speech.create(
        model=model, voice=voice, input=text, extra_body={"seed": 1} | (extra or {}), **options
    )


def test_the_six_formats_last_as_long_and_mp3_is_the_default(served):
    pcm = speak(served, response_format="pcm").content
    seconds = [len(pcm) / 2 / 24_000]
    for name, container in CONTAINERS.items():
        response = speak(served, **({} if name == "mp3" else {"response_format": name}))
        assert response.response.headers["transfer-encoding"] == "chunked"
        with av.open(io.BytesIO(response.content)) as file:
            assert file.format.name == container
            seconds.append(sum(frame.samples / frame.rate for frame in file.decode(audio=0)))
    assert max(seconds) - min(seconds) < 0.1
    assert response.content[44:] == pcm  # so a WAV has the one header


def test_the_audio_is_what_python_streams_with_the_same_settings(served, builtin):
    options = {"seed": 3, "temperature": 0.9, "top_k": 7}
    wanted = np.concatenate([chunk.samples for chunk in builtin.stream(TEXT, **options)])
    extra = options | {"sample_rate": builtin.sample_rate}
    got = np.frombuffer(speak(served, response_format="pcm", extra=extra).content, "<i2")
    np.testing.assert_allclose(got / 32_767, wanted, atol=1e-4)


def test_every_sampling_setting_can_be_given():
    assert {field.name for field in fields(Sampling)} <= Settings.model_fields.keys()


def test_speed_scales_the_length(served):
    sizes = [len(speak(served, speed=x, response_format="pcm").content) for x in (0.5, 1, 2)]
    assert np.divide(sizes, sizes[1]) == pytest.approx([2, 1, 0.5], rel=0.05)


def test_events_hold_the_same_audio_and_if_asked_the_words(served):
    *deltas, done = served.events(input=TEXT, seed=1)
    assert {event["type"] for event in deltas} == {"speech.audio.delta"}
    audio = b"".join(base64.b64decode(event["audio"]) for event in deltas)
    assert audio == speak(served, response_format="pcm").content
    usage = done["usage"]
    assert (done["type"], usage["input_tokens"]) == ("speech.audio.done", 5)
    assert usage["total_tokens"] - 5 == usage["output_tokens"] > 0

    events = served.events(input=TEXT, seed=1, timestamps=True)
    words = [word for event in events for word in event.get("words", [])]
    assert [word["text"] for word in words] == TEXT.split()
    assert len(audio) / 48_000 - 0.7 < words[-1]["end"] < len(audio) / 48_000
    for kind, text in events[-1]["subtitles"].items():
        cues = pysubs2.SSAFile.from_string(text, kind)
        assert " ".join(cue.plaintext for cue in cues) == TEXT


@pytest.mark.parametrize(
    ("param", "value"),
    [
        ("speed", 4.1), ("speed", 0.2), ("speed", "fast"), ("voice", "nobody"), ("voice", 5),
        ("input", ""), ("input", "..."), ("input", "a " * 2049), ("input", "Это русский текст."),
        ("input", '<speak><break time="1000s"/>Hi</speak>'), ("response_format", "m4b"),
        ("stream_format", "ws"), ("seed", -1), ("top_p", 2), ("beams", 9), ("language", "de"),
        ("timestamps", True), ("sample_rate", 22_050), ("model", None),
    ],
    ids=lambda value: ascii(value)[:20],
)  # fmt: skip
def test_a_bad_value_is_a_400_that_names_its_parameter(served, param, value):
    with pytest.raises(openai.BadRequestError) as raised:
        speak(served, response_format="opus", extra={param: value})
    assert (raised.value.param, raised.value.type) == (param, "invalid_request_error")


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff\xfe\x00", b"[" * 50_000, rb'{"model": "\ud800"}', b'{"speed": NaN}'],
    ids=range(7),
)
def test_a_malformed_body_is_a_400_in_openais_form(served, body):
    headers = {"content-type": "application/json"}
    response = served.http.post("/v1/audio/speech", content=body, headers=headers)
    assert response.status_code == 400
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}


def test_a_setting_that_a_remote_model_lacks_is_a_400(served, oute_tts, monkeypatch):
    monkeypatch.setattr(oute_tts.family, "scheduler", Relay(server=None, width=1))
    response = served.speak(model="oute", loop_window=5)
    assert (response.status_code, response.json()["error"]["param"]) == (400, "loop_window")


def test_what_other_clients_send_is_taken(served):
    plain = served.speak(seed=1).content
    odd = {"model": "gpt-4o-mini-tts-2025-12-15", "instructions": "Shout.", "stream": True}
    for voice in (" nova", "Female", {"id": "female"}):
        assert (
            served.speak({"authorization": "Bearer"}, voice=voice, seed=1, **odd).content == plain
        )


def test_stock_voices_are_female_or_male(served):
    echo, male, female = (served.speak(voice=v, seed=1).content for v in ("echo", "male", "female"))
    assert echo == male != female


def test_models_are_listed_and_chosen(served):
    assert [model.id for model in served.openai.models.list()] == ["builtin", "oute"]
    assert served.openai.models.retrieve("tts-1-hd").id == "builtin"
    assert [x["id"] for x in served.http.get("/v1/audio/models").json()["models"]][1] == "oute"
    assert speak(served, "Hi.", "oute", "speaker").content != speak(served, "Hi.").content
    with pytest.raises(openai.NotFoundError) as raised:
        speak(served, model="outetts-0.2")
    assert raised.value.code == "model_not_found"


def test_health_metrics_and_the_openapi_document(serve):
    running = serve()
    seconds = len(running.speak().content) / 48_000
    running.http.get("/private/words")
    text = running.http.get("/metrics").text
    samples = {
        x.name: x.value for each in text_string_to_metric_families(text) for x in each.samples
    }
    assert samples["vocant_audio_seconds_total"] == pytest.approx(seconds, abs=0.01)
    assert samples["vocant_first_audio_seconds_count"] == samples["vocant_speeches_total"] == 1
    assert "private" not in text
    assert running.http.get("/health").json() == {"status": "ok"}
    speech = running.http.get("/openapi.json").json()["paths"]["/v1/audio/speech"]["post"]
    assert speech["responses"].keys() & {"400", "422", "429"} == {"400", "429"}
