"""Group words into segments, the stretches of text that a model voices in one go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vocant.text.words import SENTENCE_ENDS, Word, is_pause

MOST_WORDS = 30  # spoken words in a segment; OuteTTS's own library packs the same number
MOST_LETTERS = 300  # so that 30 very long words do not outgrow a model's context
MOST_OPENING_WORDS = 12  # a live stream starts on a clause, if its first sentence is longer
FEWEST_WORDS = 3  # a cut never leaves less than this in front of it


@dataclass(frozen=True, slots=True)
class Item:
    """A spoken word or a pause, and the written word that it comes from."""

    spoken: str
    word: Word


Segment = list[Item]


def sentences(words: Iterable[Word], short_opening: bool = False) -> Iterator[Segment]:
    """Yield each sentence as soon as it ends, in clauses if it is too long for a segment."""
    sentence: Segment = []
    opening = short_opening
    for word in words:
        for spoken in word.spoken:
            if is_pause(spoken):
                if sentence and is_pause(sentence[-1].spoken):
                    if sentence[-1].spoken in SENTENCE_ENDS:
                        continue
                    sentence.pop()
                if not sentence:
                    continue
            elif sentence and sentence[-1].spoken in SENTENCE_ENDS:
                yield sentence
                sentence, opening = [], False
            sentence.append(Item(spoken, word))
            if cut := _where_to_cut(sentence, opening):
                yield sentence[:cut]
                sentence, opening = sentence[cut:], False
        if sentence and sentence[-1].spoken in SENTENCE_ENDS:
            yield sentence
            sentence, opening = [], False
    if sentence:
        yield sentence


def spoken_form(words: Iterable[Word]) -> list[str]:
    """The words and pauses that a model is given for this text."""
    return [item.spoken for sentence in sentences(words) for item in sentence]


def written_form(spoken: Iterable[str]) -> str:
    """A text that is spoken as these words and pauses."""
    return "".join(item if is_pause(item) else f" {item}" for item in spoken).strip()


@dataclass
class Packer:
    """Joins sentences while they fit a segment, for models that pay for a long prompt in each."""

    waiting: Segment = field(default_factory=list)

    def add(self, sentence: Segment) -> Segment:
        """Take a sentence, and return the segment that it did not fit into, or an empty one."""
        full = [] if _fits(self.waiting + sentence) else self.flush()
        self.waiting += sentence
        return full

    def flush(self) -> Segment:
        segment, self.waiting = self.waiting, []
        return segment


def _count(segment: Segment) -> int:
    return sum(not is_pause(item.spoken) for item in segment)


def _fits(segment: Segment) -> bool:
    letters = sum(len(item.spoken) for item in segment if not is_pause(item.spoken))
    return _count(segment) <= MOST_WORDS and letters <= MOST_LETTERS


def _where_to_cut(sentence: Segment, opening: bool) -> int:
    """Return how many items to split off an unfinished sentence: 0 while it may still grow."""
    fits = _fits(sentence)
    if fits and not (opening and _count(sentence) > MOST_OPENING_WORDS):
        return 0
    pauses = [at + 1 for at, item in enumerate(sentence[:-1]) if is_pause(item.spoken)]
    if pauses and _count(sentence[: pauses[-1]]) >= FEWEST_WORDS:
        return pauses[-1]
    # Without a pause to cut at, the rest must not be left a lone word.
    return 0 if fits else len(sentence) * 2 // 3 - is_pause(sentence[len(sentence) * 2 // 3].spoken)
