"""The pause that punctuation stands for, in every language."""

from vocant.text.rules import Match, Place, rule

MARKS = {".": ".", "。": ".", "?": "?", "!": "!"}


@rule(r"\.{2,}|-{2,}|(?<![^ ])-(?![^ ])|[.?!,;。，|]|:(?![A-Za-z:])")
def pause(match: Match, at: Place) -> str | None:
    if match[0] == "|" and (at.head or at.tail):
        return None
    return MARKS.get(match[0], ",")
