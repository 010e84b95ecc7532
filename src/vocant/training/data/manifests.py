"""Read a table of clips: JSON lines, or CSV with or without a header, LJSpeech's among them."""

import re
from collections.abc import Callable
from pathlib import Path

from vocant.errors import VocantError
from vocant.files import read_text
from vocant.tables import OPENING, Rows, Table, cells_of, headed_rows, json_rows, places_of

DELIMITERS = "|\t;,"
LARGEST = 500_000_000  # bytes, or two million clips
COLUMNS = {
    "audio": "audio audiofilepath audiofile audiopath wav wavfilename wavpath filename filepath "
    "file path id",
    "text": "normalizedtext normalizedtranscription text transcript transcription sentence",
    "speaker": "speaker speakername speakerid voice clientid",
    "times": "times",
    "offset": "offset",
}


def read_manifest(path: Path, is_audio: Callable[[str], bool]) -> Rows:
    text = read_text(path, LARGEST)
    if path.suffix.lower() == ".jsonl":
        return json_rows(text, COLUMNS)
    if rows := headed_rows(text, COLUMNS, {"audio", "text"}, DELIMITERS):
        return rows
    for delimiter in DELIMITERS:
        table = cells_of(text[:OPENING], delimiter)
        # Under a header of other columns, or beside mere numbers, recordings have no transcripts.
        named = table and "audio" in places_of(table[0][1], COLUMNS)
        headed = named and not is_audio(table[0][1][0])
        worded = (cells[0] for _, cells in table if re.search(r"[^\W\d]", "".join(cells[1:])))
        if not headed and any(is_audio(name.strip()) for name in worded):
            return _without_header(cells_of(text, delimiter), delimiter)
    raise VocantError(
        f'{path} has no header with "audio" and "text", and no row of a recording and words'
    )


def _without_header(table: Table, delimiter: str) -> Rows:
    """LJSpeech's rows are name|text|normalised text, and Piper's are name|speaker|text."""
    if delimiter in ",;":
        for number, (audio, *rest) in table:
            yield number, {"audio": audio, "text": f"{delimiter} ".join(filter(None, rest))}
        return
    triples = [cells for _, cells in table if len(cells) == 3]
    named = 2 * sum(len(b.split()) == 1 < len(c.split()) for _, b, c in triples) > len(triples)
    for number, (audio, *rest) in table:
        speaker = rest.pop(0) if named and len(rest) == 2 else None
        yield number, {"audio": audio, "speaker": speaker, "text": ["", *filter(None, rest)][-1]}
