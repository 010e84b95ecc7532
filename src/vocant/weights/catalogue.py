"""Turn what a user calls a model into a file on this machine, downloading it if need be."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vocant.errors import VocantError

BUILTIN = "builtin"
BUILTIN_FILE = Path(__file__).parent.parent / "models" / "builtin.gguf"
HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<choice>[\w./+-]+))?")


QUANTISATIONS = (
    *("Q8_0", "FP16", "Q6_K", "Q5_K_M", "Q5_K_S", "Q5_1", "Q5_0", "Q4_K_M"),
    *("Q4_K_S", "Q4_1", "Q4_0", "Q3_K_L", "Q3_K_M", "Q3_K_S", "Q2_K"),
)


@dataclass(frozen=True)
class Published:
    repository: str
    revision: str | None
    stem: str
    quantisations: tuple[str, ...]  # the first is the default
    gigabytes: float  # of the default
    licence: str
    languages: tuple[str, ...] = ()

    def file(self, quantisation: str) -> str:
        return f"{self.stem}-{quantisation}.gguf"

    def downloaded(self) -> list[str]:
        return [
            each for each in self.quantisations
            if cached(self.repository, self.file(each), self.revision)
        ]  # fmt: skip


def _oute(
    stem: str, gigabytes: float, licence: str, languages: str, revision: str | None = None
) -> Published:
    facts = gigabytes, licence, tuple(languages.split())
    return Published(f"OuteAI/{stem}-GGUF", revision, stem, QUANTISATIONS, *facts)


CATALOGUE = {
    "outetts-0.1": _oute("OuteTTS-0.1-350M", 0.4, "CC-BY-4.0", "en"),
    "outetts-0.2": _oute(
        "OuteTTS-0.2-500M", 0.5, "CC-BY-NC-4.0", "en ja ko zh",
        "e6d78720d2a8edce2bc8f5c5c2d0332e57091930",
    ),
    "outetts-0.3": _oute("OuteTTS-0.3-500M", 0.5, "CC-BY-SA-4.0", "en de fr ja ko zh"),
    "outetts-0.3-1b": _oute("OuteTTS-0.3-1B", 1.3, "CC-BY-NC-SA-4.0", "en de fr ja ko zh"),
    "outetts-1.0": _oute(
        "OuteTTS-1.0-0.6B", 0.6, "Apache-2.0", "en de es fr hu it ja ka ko lv nl pl ru zh"
    ),
    "outetts-1.0-1b": _oute(
        "Llama-OuteTTS-1.0-1B", 1.3, "CC-BY-NC-SA-4.0, Llama 3.2",
        "en ar be bn de es fa fr hu it ja ka ko lt lv nl pl pt ru sw ta uk zh",
    ),
    "wavtokenizer": Published(
        "ggml-org/WavTokenizer", "0c97fdc098158ec9bf4e703cd5f81a5aa20520e6",
        "WavTokenizer-Large-75", ("F16", "Q5_1"), 0.1, "MIT",
    ),
}  # fmt: skip


def locate(model: str | os.PathLike[str]) -> Path:
    """`model` is a path, NAME[:QUANTISATION] from the catalogue, or OWNER/REPOSITORY[:either]."""
    if not isinstance(model, str) or Path(model).is_file():
        return Path(model)
    name, _, choice = model.partition(":")
    if model.lower() == BUILTIN:
        return BUILTIN_FILE
    for key, published in CATALOGUE.items():
        if name.lower() in (key, published.repository.lower()):
            return _from_catalogue(published, choice)
    hub = HUB_NAME.fullmatch(model)
    if hub and not name.lower().endswith(".gguf") and not Path(name).exists():
        return _from_repository(name, choice or "Q8_0")
    if re.search(r"[/\\]|\.gguf$", model) or os.path.exists(model):  # noqa: PTH110
        return Path(model)
    raise VocantError(
        f"{model!r} is no file, hub repository or known model ({BUILTIN}, {', '.join(CATALOGUE)})"
    )


def _from_catalogue(published: Published, choice: str) -> Path:
    if not choice.endswith(".gguf"):
        if (choice := choice.upper() or published.quantisations[0]) not in published.quantisations:
            raise VocantError(
                f"{published.stem} comes in {', '.join(published.quantisations)}, not in {choice}"
            )
        choice = published.file(choice)
    return download(published.repository, choice, published.revision)


def _from_repository(repository: str, choice: str) -> Path:
    if not choice.endswith(".gguf"):
        with reaching_hub(repository) as hub:
            names = [file.rfilename for file in hub.model_info(repository).siblings]
        found = [name for name in names if re.search(rf"(?i)[-._]{re.escape(choice)}\.gguf$", name)]
        if len(found) != 1:
            raise VocantError(
                f"{repository} has {len(found)} {choice} files: name one, as {repository}:FILE.gguf"
            )
        (choice,) = found
    return download(repository, choice)


def download(repository: str, name: str, revision: str | None = None) -> Path:
    """A file that is already here needs no network."""
    if path := cached(repository, name, revision):
        return path
    file = {"repo_id": repository, "filename": name, "revision": revision}
    with reaching_hub(repository) as hub:
        # This fails at once, where the download would try an unreachable hub for 23 seconds.
        hub.get_hf_file_metadata(hub.hf_hub_url(**file))
        return Path(hub.hf_hub_download(**file))


def cached(repository: str, name: str, revision: str | None = None) -> Path | None:
    with reaching_hub(repository) as hub:
        path = hub.try_to_load_from_cache(repository, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


@contextmanager
def reaching_hub(repository: str) -> Iterator[Any]:
    import huggingface_hub

    try:
        yield huggingface_hub
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise VocantError(
            f"cannot download {repository} from the Hugging Face hub: {cause}"
        ) from error
