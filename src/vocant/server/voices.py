"""Create and delete cloned voices."""

import asyncio
import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field

from vocant.errors import VocantError, require_torch
from vocant.server.errors import RefusalError, blaming, documented, failure
from vocant.server.limits import LARGEST_RECORDING, MOST_CLONED_VOICES
from vocant.server.service import Served, Service
from vocant.text.languages import language_code
from vocant.voices import cloning, library

# How each kind of file starts. A client's name for its file is never used.
SIGNATURES = {
    ".wav": rb"RIFF",
    ".flac": rb"fLaC",
    ".ogg": rb"OggS",
    ".webm": rb"\x1a\x45\xdf\xa3",
    ".mp4": rb"(?s)....ftyp",
    ".aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    ".mp3": rb"ID3|\xff[\xe2-\xff]",
}

router = APIRouter(tags=["Voices"])


class VoiceRequest(BaseModel):
    name: str = Field(pattern=f"^{library.NAME.pattern}$")
    audio_sample: UploadFile = Field(description="About ten seconds of one person's speech.")
    text: str = Field(
        "", max_length=cloning.MOST_CHARACTERS, description="By default Whisper writes it down."
    )
    language: str = Field("", max_length=200)
    consent: str = Field("", description="Ignored: having the speaker's consent is up to you.")


class CreatedVoice(BaseModel):
    object: Literal["audio.voice"] = "audio.voice"
    type: Literal["audio_sample"] = "audio_sample"
    id: str
    name: str
    created_at: int
    text: str = Field(description="What is said in the part of the recording that was kept.")


class DeletedVoice(BaseModel):
    object: Literal["audio.voice"] = "audio.voice"
    id: str
    deleted: bool = True


@router.post("/v1/audio/voices", responses=documented(400, 409, 413, 429, 503))
async def create_voice(
    request: Annotated[VoiceRequest, Form(media_type="multipart/form-data")], service: Served
) -> CreatedVoice:
    """Clone a voice, which every model then takes by its name."""
    _check(request, service)
    with service.place():
        async with service.cloning:  # one at a time, since each loads recognisers
            with blaming("name", 409):
                name = cloning.new_voice_file(request.name, replace=False).stem
            recording = await request.audio_sample.read()
            text = await asyncio.to_thread(_clone, recording, request, service.transcriber)
    return CreatedVoice(id=name, name=name, created_at=int(time.time()), text=text)


@router.delete("/v1/audio/voices/{name}", responses=documented(404))
async def delete_voice(name: str) -> DeletedVoice:
    """Delete a cloned voice, with its recording."""
    with blaming("name", 404):
        library.remove(name)
    return DeletedVoice(id=name.lower())


def _check(request: VoiceRequest, service: Service) -> None:
    if (request.audio_sample.size or 0) > LARGEST_RECORDING:
        message = f"a recording has at most {LARGEST_RECORDING // 2**20} MiB"
        raise RefusalError(413, message, "audio_sample")
    with blaming("name"):
        name = library.file_of(request.name).stem
    if any(name in model.tts.voices for model in service.models):
        raise RefusalError(409, f"there is already a voice {name}", "name")
    if len(library.names()) >= MOST_CLONED_VOICES:
        raise RefusalError(409, f"there are {MOST_CLONED_VOICES} cloned voices: delete one first")
    if request.language:
        with blaming("language"):
            language_code(request.language)
    with blaming(None, 403):
        require_torch("cloning")


def _clone(recording: bytes, request: VoiceRequest, transcriber: str) -> str:
    suffix = next((x for x, start in SIGNATURES.items() if re.match(start, recording)), None)
    if not suffix:
        message = f"the recording is none of {', '.join(SIGNATURES)}"
        raise RefusalError(400, message, "audio_sample")
    text, language = request.text.strip() or None, request.language or None
    with TemporaryDirectory(prefix="vocant-") as folder:
        (path := Path(folder, f"recording{suffix}")).write_bytes(recording)
        try:
            with _process() as process:
                cloned = process.submit(
                    cloning.clone, path, request.name, text,
                    language=language, transcriber=transcriber,
                )  # fmt: skip
                return cloned.result().text
        except VocantError as error:
            message = str(error).replace(str(path), "the recording")
            raise RefusalError(400, message, "audio_sample") from error
        except Exception as error:
            raise failure(error) from error


def _process() -> ProcessPoolExecutor:
    """PyTorch's memory is then given back, and a file that crashes a decoder harms nobody else."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _hush)


def _hush() -> None:
    """The child's warnings can quote a transcript."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
