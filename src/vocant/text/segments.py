"""Group words into segments, the stretches of text that a model voices in one go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from vocant.text.words import PAUSES, SENTENCE_ENDS, Word, is_pause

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
    last = None
    for segment in _sentences(words, short_opening):
        first, continued = segment[0].word, segment[0].word is last
        last = segment[-1].word
        if continued and _opens(first):  # the silence before a word is not kept a second time
            rest = replace(first, pause_before=None, follows=None)
            segment = [Item(item.spoken, rest) if item.word is first else item for item in segment]
        yield segment


def _sentences(words: Iterable[Word], opening: bool) -> Iterator[Segment]:
    sentence: Segment = []
    count = letters = 0  # of the sentence's spoken words
    for word in words:
        if sentence and word.text and _divided(sentence[0].word, word):
            yield sentence
            sentence, count, letters, opening = [], 0, 0, False
        for spoken in word.spoken:
            if spoken in PAUSES:
                if sentence and sentence[-1].spoken == ",":
                    sentence.pop()
                if sentence and sentence[-1].spoken not in SENTENCE_ENDS:
                    sentence.append(Item(spoken, word))
                continue
            if sentence and sentence[-1].spoken in SENTENCE_ENDS:
                yield sentence
                sentence, count, letters, opening = [], 0, 0, False
            sentence.append(Item(spoken, word))
            count, letters = count + 1, letters + len(spoken)
            full = count > MOST_WORDS or letters > MOST_LETTERS
            if (full or (opening and count > MOST_OPENING_WORDS)) and (cut := _cut(sentence, full)):
                yield sentence[:cut]
                sentence, opening = sentence[cut:], False
                count, letters = _size(sentence)
        if sentence and sentence[-1].spoken in SENTENCE_ENDS:
            yield sentence
            sentence, count, letters, opening = [], 0, 0, False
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
        count, letters = _size(self.waiting + sentence)
        divided = self.waiting and _divided(self.waiting[0].word, sentence[0].word)
        full = self.flush() if divided or count > MOST_WORDS or letters > MOST_LETTERS else []
        self.waiting += sentence
        return full

    def flush(self) -> Segment:
        segment, self.waiting = self.waiting, []
        return segment


def _opens(word: Word) -> bool:
    return word.follows is not None or word.pause_before is not None


def _divided(earlier: Word, word: Word) -> bool:
    """Whether a paragraph's end, a break or a change of voice keeps `word` out of a segment."""
    return word.voice != earlier.voice or _opens(word)


def _size(segment: Segment) -> tuple[int, int]:
    """In spoken words, and in letters."""
    lengths = [len(item.spoken) for item in segment if item.spoken not in PAUSES]
    return len(lengths), sum(lengths)


def _cut(sentence: Segment, full: bool) -> int:
    """Return how many items to split off an unfinished sentence: 0 while it may still grow."""
    pauses = [at + 1 for at, item in enumerate(sentence) if item.spoken in PAUSES]
    if pauses and _size(sentence[: pauses[-1]])[0] >= FEWEST_WORDS:
        return pauses[-1]
    # Without a pause to cut at, the rest must not be left a lone word.
    place = len(sentence) * 2 // 3
    return place - is_pause(sentence[place].spoken) if full else 0
