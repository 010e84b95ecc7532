"""Everything that decides a training run apart from its data."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from vocant.codecs.stored import CodecShape, OwnKind
from vocant.errors import VocantError
from vocant.families.valle.cues import Task
from vocant.families.valle.design import Networks
from vocant.files import read_text
from vocant.networks.blocks import Backbone

type Settings = dict[str, Any]
Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Size = Annotated[int, Field(strict=True, ge=1, le=65_536)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Positive = Annotated[float, Field(strict=True, gt=0)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CodecRecipe(Strict):
    """A new codec."""

    kind: OwnKind = "spectral"
    sample_rate: Annotated[int, Field(ge=8_000, le=96_000)] = 22_050
    fft_size: Size = 1024
    hop: Size = 256
    bands: Size = 80
    stack: Size = 2  # spectra in a frame of codes
    levels: Annotated[int, Field(ge=1, le=32)] = 6
    size: Annotated[int, Field(ge=16, le=65_536)] = 1024

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if misfit := self.shape.misfit(self.bands):
            raise ValueError(misfit)
        return self

    @property
    def shape(self) -> CodecShape:
        return CodecShape(**self.model_dump(exclude={"bands"}))


class Stage(Strict):
    """One network's size and schedule."""

    layers: Annotated[int, Field(ge=1, le=256)] = 4
    width: Size = 192
    heads: Size = 4
    hidden: Size | None = None  # by default four times the width
    steps: Annotated[int, Field(strict=True, ge=0)] = 1_000
    epochs: Positive | None = None  # fewer steps are taken, rather than see the data more often
    batch: Count = 2_048  # positions in one pass of one process
    accumulation: Count = 1  # passes in a step
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Positive = 3e-3
    weight_decay: Share = 0.05
    warm_up: Share = 0.02  # of the steps; the rate rises and later falls in straight lines
    cool_down: Share = 0.6
    clip: Positive = 1.0
    dropout: Share = 0.0
    recompute: bool = False  # activation checkpointing
    chunk: Size = 512  # positions that retention takes in parallel

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError("width must be an even multiple of heads")
        return self


class Recipe(Strict):
    layout: Literal["words", "plain", "outetts", "none"] = "words"  # "none" trains only the codec
    backbone: Backbone = "llama"
    networks: Networks = "separate"
    tasks: Annotated[tuple[Task, ...], Field(min_length=1)] = ("speak",)
    hears_every: Annotated[int, Field(strict=True, ge=1, le=1_000)] = 1
    prompt_seconds: Annotated[float, Field(ge=0.1, le=30)] = 0.75
    lora: Annotated[int, Field(strict=True, ge=0, le=1_024)] = 0  # the rank; 0 trains every weight
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] = 0
    precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 300
    ar: Stage = Stage()
    nar: Stage = Stage()
    decoder: Stage = Stage()

    @model_validator(mode="after")
    def _fits(self) -> Self:
        # In those designs the previous code is all that tells a position what it is.
        if self.hears_every > 1 and (self.layout == "plain" or self.networks == "interleaved"):
            raise ValueError("hears_every must be 1 in a plain or an interleaved model")
        return self


STAGES = ("ar", "nar", "decoder")


def read_settings(path: Path) -> Settings:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VocantError(f"{path} is not valid TOML: {error}") from error


def merged(*layers: Settings) -> Settings:
    """Later layers win, key by key."""
    result: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            tables = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = result[key] | value if tables else value
    return result


def validated[Model: Strict](kind: type[Model], settings: Settings) -> Model:
    try:
        return kind(**settings)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            raise VocantError(f"the configuration has an unknown key, {key}") from error
        complaint = first["msg"].removeprefix("Value error, ")
        raise VocantError(
            f"the configuration is wrong{key and f' at {key}'}: {complaint}"
        ) from error
