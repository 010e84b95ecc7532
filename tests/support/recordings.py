"""A cloned voice that needs no recogniser."""

from support.codecs import SOUND
from vocant.text.words import Word
from vocant.voices import library

RECORDING = library.Recording(
    SOUND,
    "Well-known, in 21.",
    "en",
    [
        Word("Well-known,", 0, ("Well", "known", ",")),
        Word("in", 12, ("in",)),
        Word("21.", 15, ("twenty", "one", ".")),
    ],
    [(0.12, 0.28), (0.28, 0.4), (0.4, 0.4), (0.6, 0.8), (0.8, 1.2), (1.2, 1.48), (1.48, 1.48)],
)


def store(name):
    library.folder().mkdir(exist_ok=True)
    library.write_recording(library.file_of(name), RECORDING)
