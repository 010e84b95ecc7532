"""The models and the voices, as OpenAI's clients and Open WebUI ask for them."""

from dataclasses import asdict
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from vocant.server.errors import documented
from vocant.server.models import Model, model_for
from vocant.server.service import Served, Service
from vocant.voices import library

router = APIRouter(tags=["Models"])


class ModelEntry(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "vocant"
    voice: str  # its default
    languages: list[str]
    sampling: dict[str, int | float]


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[ModelEntry]


class AudioModelList(BaseModel):
    models: list[ModelEntry]


class VoiceEntry(BaseModel):
    id: str
    name: str
    cloned: bool
    models: list[str]


class VoiceList(BaseModel):
    voices: list[VoiceEntry]


@router.get("/v1/models")
async def list_models(service: Served) -> ModelList:
    """The models, the default first, each with its default sampling settings."""
    return ModelList(data=[_entry(model, service) for model in service.models])


@router.get("/v1/models/{model}", responses=documented(404))
async def retrieve_model(model: str, service: Served) -> ModelEntry:
    return _entry(model_for(service.models, model), service)


@router.get("/v1/audio/models")
async def list_audio_models(service: Served) -> AudioModelList:
    """The same models, in the form that Open WebUI reads."""
    return AudioModelList(models=(await list_models(service)).data)


@router.get("/v1/audio/voices", tags=["Voices"])
def list_voices(request: Request, service: Served) -> VoiceList:
    """Every model's voices. If the server has a key, cloned ones are listed only with it."""
    voices: dict[str, VoiceEntry] = {}
    cloned = library.names()
    for model in service.models:
        for name in model.tts.voices:
            entry = VoiceEntry(id=name, name=name, cloned=name in cloned, models=[])
            voices.setdefault(name, entry).models.append(model.name)
    return VoiceList(voices=[x for x in voices.values() if request.state.trusted or not x.cloned])


def _entry(model: Model, service: Service) -> ModelEntry:
    languages, sampling = list(model.family.languages), asdict(model.family.sampling)
    return ModelEntry(
        id=model.name, created=service.started,
        voice=model.default_voice, languages=languages, sampling=sampling,
    )  # fmt: skip
