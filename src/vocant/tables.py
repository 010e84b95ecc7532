"""Read a table whose columns are named: JSON lines, or CSV as spreadsheets and people write it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from typing import Any

SUFFIXES = (".csv", ".tsv", ".jsonl")
OPENING = 200_000  # characters, which tell a table's form
MOST_TITLE_ROWS = 20

# Each column's names, the most wanted first, in lower case and without spaces or underscores.
type Columns = Mapping[str, str]
type Row = dict[str, Any]  # by the keys of Columns, or {"fault": why it cannot be read}
type Rows = Iterator[tuple[int, Row]]  # each with its line's number
type Table = list[tuple[int, list[str]]]


def json_rows(text: str, columns: Columns) -> Rows:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return ((number, _json_row(line, columns)) for number, line in lines if line.strip())


def headed_rows(text: str, columns: Columns, needed: Set[str], delimiters: str) -> Rows | None:
    """Those below the first header that has the `needed` columns, if there is one."""
    for delimiter in delimiters:
        for at, (_, cells) in enumerate(cells_of(text[:OPENING], delimiter)[:MOST_TITLE_ROWS]):
            if needed <= (places := places_of(cells, columns)).keys():
                table = cells_of(text, delimiter)[at + 1 :]
                return _below_header(table, places, len(cells), delimiter)
    return None


def places_of(names: list[str], columns: Columns) -> dict[str, int]:
    places = {re.sub(r"[\W_]", "", name.lower()): at for at, name in enumerate(names)}
    return {
        column: found[0]
        for column, known in columns.items()
        if (found := [places[name] for name in known.split() if name in places])
    }


def cells_of(text: str, delimiter: str) -> Table:
    """Between bars and tabs a quotation mark is often just text, and then may never be closed."""
    table, lines = [], io.StringIO(text, newline=None)
    if delimiter in ",;":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):  # then this is not its delimiter
            table = [(reader.line_num, cells) for cells in reader]
    else:
        for number, line in enumerate(lines, 1):
            table.append((number, [_unquoted(cell.strip()) for cell in line.split(delimiter)]))
    return [(number, cells) for number, cells in table if "".join(cells).strip()]


def _unquoted(cell: str) -> str:
    if re.fullmatch(r'"([^"]|"")*"', cell):  # as a spreadsheet quotes it
        return cell[1:-1].replace('""', '"')
    return cell.strip('"')


def _json_row(line: str, columns: Columns) -> Row:
    try:
        fields = json.loads(line)
    except ValueError, RecursionError:
        return {"fault": "the line is not valid JSON"}
    if not isinstance(fields, dict):
        return {"fault": "the line is not a JSON object"}
    values = list(fields.values())
    return {column: values[at] for column, at in places_of(list(fields), columns).items()}


def _below_header(table: Table, places: dict[str, int], width: int, delimiter: str) -> Rows:
    for number, cells in table:
        if "".join(cells[width:]).strip():
            if places["text"] != width - 1:
                yield number, {"fault": "the row has more cells than the header"}
                continue
            cells[width - 1 :] = [f"{delimiter} ".join(cells[width - 1 :])]  # text without quotes
        yield number, {name: cells[at] for name, at in places.items() if at < len(cells)}
