"""Split Chinese and Japanese into words, both by MeCab's Japanese dictionary, as OuteTTS does."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.resources import files
from importlib.util import find_spec

from vocant.errors import VocantError
from vocant.text.scripts import UNSPACED
from vocant.text.tokens import Token

LANGUAGES = ("zh", "ja")
STRETCH = f"([{UNSPACED}]{{1,200}})"  # MeCab is quadratic in a run of unknown letters
OPENERS = '「『“‘（《【(["'

_lock = threading.Lock()  # a tagger keeps its lattice in itself


def require_splitter() -> None:
    if not all(map(find_spec, ["fugashi", "unidic_lite"])):
        raise VocantError(
            "Chinese and Japanese need MeCab: install Vocant with its [languages] extra"
        )


def split_unspaced(tokens: Iterable[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.instead is not None:
            yield token
            continue
        offsets, done = token.offsets, 0
        for word in words_of(token.text):
            yield Token(word, offsets[done], voice=token.voice)
            done += len(word)


def words_of(text: str) -> list[str]:
    """Punctuation stays with the word before it, or an opening bracket with the one after."""
    words: list[str] = []
    opening = ""
    for index, part in enumerate(re.split(STRETCH, text)):
        if index % 2:
            with _lock:
                first, *others = _tagger()(part).split()
            words += [opening + first, *others]
            opening = ""
            continue
        body = part.rstrip(OPENERS)
        marks = (
            re.split(r"[\w$€£¥￥]|[「『“‘（《【(]|-(?=\d)", body, maxsplit=1)[0] if words else ""
        )
        if marks:
            words[-1] += marks
        if any(map(str.isalnum, rest := body[len(marks) :])):
            words.append(rest)
            rest = ""
        opening = rest + part[len(body) :]
    return [*words, opening] if opening else words


@cache
def _tagger() -> Callable[[str], str]:
    require_splitter()
    import fugashi

    # By its path, since fugashi would prefer the full UniDic, which splits differently.
    folder = files("unidic_lite") / "dicdir"
    parse: Callable[[str], str] = fugashi.GenericTagger(
        f'-Owakati -r "{folder}/mecabrc" -d "{folder}"'
    ).parse
    return parse
