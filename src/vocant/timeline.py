"""Give every written word a time, from the times of the words that it is spoken as."""

from collections import deque
from collections.abc import Iterable, Iterator

from vocant.speech import TimedWord
from vocant.text.words import Word, is_pause


class Timeline:
    def __init__(self) -> None:
        self._waiting: deque[Word] = deque()
        self._spans: list[tuple[float, float]] = []  # of spoken words, not yet claimed
        self._now = 0.0
        self.closing_break = 0.0  # seconds that the text asks for after its last word

    def watch(self, words: Iterable[Word]) -> Iterator[Word]:
        """Pass the words on, noting each. May run on a thread of its own."""
        for word in words:
            if word.text:
                self._waiting.append(word)
            elif word.pause_before and not word.spoken:
                self.closing_break = word.pause_before
            yield word

    def hear(self, start: float, end: float) -> None:
        """Note the time of the next spoken word."""
        self._spans.append((start, end))

    def finished(self) -> list[TimedWord]:
        """Take the words that have been heard to their end. A silent one takes no time."""
        words = []
        while self._waiting:
            count = sum(not is_pause(spoken) for spoken in self._waiting[0].spoken)
            if count > len(self._spans):
                break
            spans, self._spans = self._spans[:count], self._spans[count:]
            start, self._now = (spans[0][0], spans[-1][1]) if spans else (self._now, self._now)
            words.append(
                TimedWord(self._waiting.popleft().text, round(start, 3), round(self._now, 3))
            )
        return words
