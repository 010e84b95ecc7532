"""Print rows in columns."""

import click


def echo_table(heading: list[str], rows: list[list[str]]) -> None:
    rows = [[name.upper() for name in heading], *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
