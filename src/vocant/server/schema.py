"""What a request for speech may hold. Nothing here can name a file."""

from dataclasses import fields
from typing import Annotated, Any, Literal, cast, get_args

from pydantic import BaseModel, ConfigDict, Field

from vocant.audio.stretch import FASTEST, SLOWEST
from vocant.decoding.sampling import RANGES, Sampling
from vocant.request import Options
from vocant.server.limits import MOST_BEAMS, MOST_CHARACTERS

FormatName = Literal["mp3", "opus", "aac", "flac", "wav", "pcm"]
FORMAT_NAMES = get_args(FormatName)
Name = Annotated[str, Field(max_length=200)]
PASSED_ON = {"speed", "seed", "language", "markup", *(field.name for field in fields(Sampling))}


def _ranged(name: str) -> Any:
    low, high = RANGES.get(name, (0, 1_000_000))
    return Field(default=None, ge=low, le=high)


class Strict(BaseModel):
    """Unknown fields are ignored, since clients send those of other servers."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class VoiceId(Strict):
    id: Name


class Settings(Strict):
    """All but the text. What is left out is the model's default."""

    model: Name
    voice: Name | VoiceId
    response_format: FormatName = "pcm"
    speed: float | None = Field(default=None, ge=SLOWEST, le=FASTEST)
    sample_rate: Literal[8_000, 16_000, 22_050, 24_000, 44_100, 48_000] = 24_000
    timestamps: bool = Field(
        default=False, description="Add word times and subtitles to the events."
    )
    language: Name | None = Field(default=None, description="By default the voice's.")
    markup: bool | None = Field(default=None, description="Whether Markdown and SSML are obeyed.")
    seed: int | None = Field(default=None, ge=0)
    temperature: float | None = _ranged("temperature")
    top_k: int | None = _ranged("top_k")
    top_p: float | None = _ranged("top_p")
    min_p: float | None = _ranged("min_p")
    repetition_penalty: float | None = _ranged("repetition_penalty")
    repetition_window: int | None = _ranged("repetition_window")
    repetition_decay: float | None = _ranged("repetition_decay")
    length_penalty: float | None = _ranged("length_penalty")
    loop_window: int | None = _ranged("loop_window")
    loop_threshold: float | None = _ranged("loop_threshold")
    nar_temperature: float | None = _ranged("nar_temperature")
    beams: int | None = Field(default=None, ge=1, le=MOST_BEAMS)

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.id

    @property
    def options(self) -> Options:
        return cast(Options, self.model_dump(include=PASSED_ON))


class SpeechRequest(Settings):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "tts-1", "voice": "alloy", "input": "Hello."}]}
    )

    input: str = Field(min_length=1, max_length=MOST_CHARACTERS)
    response_format: FormatName = "mp3"
    stream_format: Literal["audio", "sse"] = "audio"
    instructions: str | None = Field(
        default=None, max_length=MOST_CHARACTERS, description="Ignored: no model here follows any."
    )
