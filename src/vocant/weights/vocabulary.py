"""A language model's tokens, from its GGUF file.

The `tokenizers` package would take half a second at each start to index a whole vocabulary, so it
only finds the words here. Text is merged from its letters, and cannot become a control token.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from itertools import count, groupby, pairwise

import numpy as np
from tokenizers import Regex, pre_tokenizers

from vocant.weights.gguf import ModelFile

type Piece = str | int  # text, or a token

KEY = "tokenizer.ggml."
NORMAL = 1  # the type of a token that text can hold
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# By llama.cpp's names. Any other is taken to find words as GPT-2 does.
WORD_PATTERNS = {"qwen2": _WORDS % r"\p{N}", "llama-bpe": _WORDS % r"\p{N}{1,3}"}


class Vocabulary(ABC):
    def __init__(self, size: int, marks: dict[str, int]) -> None:
        """`marks` are the tokens written <|name|>, by name."""
        self.size, self.marks = size, marks
        self._spelled = lru_cache(4_096)(self._spell)

    def encode(self, pieces: Iterable[Piece]) -> list[int]:
        tokens: list[int] = []
        for is_text, run in groupby(pieces, lambda piece: isinstance(piece, str)):
            alike = list(run)
            tokens += self._spelled("".join(map(str, alike))) if is_text else map(int, alike)
        return tokens

    @abstractmethod
    def _spell(self, text: str) -> list[int]: ...


class _Merging(Vocabulary):
    def __init__(self, file: ModelFile) -> None:
        self._file, tokens = file, file.strings(f"{KEY}tokens")
        self._numbers = dict(zip(tokens, count()))
        marks = {
            token[2:-2].decode(errors="replace"): number
            for number, token in enumerate(tokens)
            if token.startswith(b"<|")
        }
        super().__init__(len(tokens), marks)

    @abstractmethod
    def _rank(self, left: bytes, right: bytes) -> float:
        """The lowest is merged first, and an infinite one never."""

    def _merged(self, text: str) -> list[bytes]:
        parts = [letter.encode() for letter in text]
        while ranks := [self._rank(*pair) for pair in pairwise(parts)]:
            if (best := min(ranks)) == math.inf:
                break
            at = ranks.index(best)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return parts

    def _number(self, token: bytes) -> int:
        if token not in self._numbers:
            raise self._file.fault(f"has a vocabulary that lacks {token.decode()!r}")
        return self._numbers[token]


class _BytePairs(_Merging):
    """GPT-2's kind, which Qwen, OLMo and Llama 3 have."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._ranks = dict(zip(file.strings(f"{KEY}merges"), count()))
        pattern = WORD_PATTERNS.get(style := file.text(f"{KEY}pre", b""))
        steps = [pre_tokenizers.Split(Regex(pattern), "isolated")] if pattern else []
        as_letters = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not pattern)
        self._words = pre_tokenizers.Sequence([*steps, as_letters])
        self._whole_words_first = style == "llama-bpe"

    def _spell(self, text: str) -> list[int]:
        tokens = []
        for word, _ in self._words.pre_tokenize_str(text):
            whole = self._whole_words_first and word.encode() in self._numbers
            tokens += [word.encode()] if whole else self._merged(word)
        return list(map(self._number, tokens))

    def _rank(self, left: bytes, right: bytes) -> float:
        return self._ranks.get(b"%b %b" % (left, right), math.inf)


class _SentencePieces(_Merging):
    """Llama 2's kind, read as llama.cpp reads it."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        scores, types = (file.setting(KEY + key, np.ndarray) for key in ("scores", "token_type"))
        if not len(scores) == len(types) == self.size:
            raise file.fault("has a vocabulary whose parts differ in length")
        self._ranks = np.where(
            (types == NORMAL) & np.isfinite(scores), -scores.astype(float), np.inf
        ).tolist()
        self._opening = " " * file.setting(f"{KEY}add_space_prefix", bool, True)

    def _spell(self, text: str) -> list[int]:
        tokens = []
        for part in self._merged((self._opening + text).replace(" ", "▁")):
            tokens += [part] if part in self._numbers else [b"<0x%02X>" % byte for byte in part]
        return list(map(self._number, tokens))

    def _rank(self, left: bytes, right: bytes) -> float:
        number = self._numbers.get(left + right)
        return math.inf if number is None else float(self._ranks[number])


def read_vocabulary(file: ModelFile) -> Vocabulary:
    kinds: dict[str, type[_Merging]] = {"gpt2": _BytePairs, "llama": _SentencePieces}
    return kinds[file.choice(f"{KEY}model", list(kinds))](file)
