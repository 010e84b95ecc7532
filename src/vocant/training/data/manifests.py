"""Read a table of clips: JSON lines, or CSV with or without a header, LJSpeech's among them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vocant.errors import VocantError
from vocant.files import read_text

SUFFIXES = (".csv", ".tsv", ".jsonl")
DELIMITERS = "|\t;,"
LARGEST = 500_000_000  # bytes, or two million clips
OPENING = 200_000  # characters, which tell a table's form
MOST_TITLE_ROWS = 20
# The names of each column, the most wanted first, in lower case and without spaces or underscores.
COLUMNS = {
    "audio": "audio audiofilepath audiofile audiopath wav wavfilename wavpath filename filepath "
    "file path id",
    "text": "normalizedtext normalizedtranscription text transcript transcription sentence",
    "speaker": "speaker speakername speakerid voice clientid",
    "times": "times",
    "offset": "offset",
}

Row = dict[str, Any]  # by the keys of COLUMNS, or {"fault": why it cannot be read}


def read_manifest(path: Path, is_audio: Callable[[str], bool]) -> Iterator[tuple[int, Row]]:
    """Yield each row with its line's number."""
    text = read_text(path, LARGEST)
    if path.suffix.lower() == ".jsonl":
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        return ((number, _json_row(line)) for number, line in lines if line.strip())
    tables = {delimiter: _table(text[:OPENING], delimiter) for delimiter in DELIMITERS}
    for delimiter, table in tables.items():
        for at, (_, cells) in enumerate(table[:MOST_TITLE_ROWS]):
            if {"audio", "text"} <= (columns := _columns(cells)).keys():
                return _below_header(
                    _table(text, delimiter)[at + 1 :], columns, len(cells), delimiter
                )
    for delimiter, table in tables.items():
        # Under a header of other columns, or beside mere numbers, recordings have no transcripts.
        headed = table and "audio" in _columns(table[0][1]) and not is_audio(table[0][1][0])
        worded = (cells[0] for _, cells in table if re.search(r"[^\W\d]", "".join(cells[1:])))
        if not headed and any(is_audio(name.strip()) for name in worded):
            return _without_header(_table(text, delimiter), delimiter)
    raise VocantError(
        f'{path} has no header with "audio" and "text", and no row of a recording and words'
    )


def _columns(names: list[str]) -> dict[str, int]:
    places = {re.sub(r"[\W_]", "", name.lower()): at for at, name in enumerate(names)}
    return {
        column: found[0]
        for column, known in COLUMNS.items()
        if (found := [places[name] for name in known.split() if name in places])
    }


def _json_row(line: str) -> Row:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return {"fault": "the line is not valid JSON"}
    if not isinstance(fields, dict):
        return {"fault": "the line is not a JSON object"}
    values = list(fields.values())
    return {column: values[at] for column, at in _columns(list(fields)).items()}


def _table(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Between bars and tabs a quotation mark is often just text, and then may never be closed."""
    table, lines = [], io.StringIO(text, newline=None)
    if delimiter in ",;":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):  # then this is not its delimiter
            table = [(reader.line_num, cells) for cells in reader]
    else:
        for number, line in enumerate(lines, 1):
            table.append((number, [cell.strip().strip('"') for cell in line.split(delimiter)]))
    return [(number, cells) for number, cells in table if "".join(cells).strip()]


def _below_header(
    table: list[tuple[int, list[str]]], columns: dict[str, int], width: int, delimiter: str
) -> Iterator[tuple[int, Row]]:
    for number, cells in table:
        if "".join(cells[width:]).strip():
            if columns["text"] != width - 1:
                yield number, {"fault": "the row has more cells than the header"}
                continue
            cells[width - 1 :] = [f"{delimiter} ".join(cells[width - 1 :])]  # text without quotes
        yield number, {name: cells[at] for name, at in columns.items() if at < len(cells)}


def _without_header(
    table: list[tuple[int, list[str]]], delimiter: str
) -> Iterator[tuple[int, Row]]:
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
