from hypothesis import given
from hypothesis import strategies as st

from vocant.text.feed import Feed
from vocant.text.segments import sentences
from vocant.text.words import is_pause, read_words

WORDS = ["so", "so", "so", "so", "and,", "end.", "1234567", "?", "x" * 50, "\n\n"]


def segments(text, packs=True, live=False):
    feed = Feed(sentences(read_words([text]), live), packs, arriving=False)
    return [[item.spoken for item in each] for each in iter(lambda: feed.next(idle=True), [])]


def words_in(spoken):
    return [item for item in spoken if not is_pause(item)]


def sizes(text, **options):
    return [len(words_in(segment)) for segment in segments(text, **options)]


def test_sentences_are_packed_up_to_thirty_words():
    assert sizes(("so " * 9 + "end. ") * 7) == [30, 30, 10]
    assert sizes(("so " * 9 + "end. ") * 3, packs=False) == [10, 10, 10]


def test_a_long_sentence_is_cut_at_a_pause():
    assert sizes("so " * 17 + "and, " + "so " * 20) == [18, 20]


def test_a_stream_opens_on_a_clause():
    assert sizes("so " * 4 + "and, " + "so " * 12 + "end. So it is.", packs=False, live=True) == [
        5,
        13,
        3,
    ]


@given(st.lists(st.sampled_from(WORDS), min_size=60).map(" ".join), st.booleans(), st.booleans())
def test_every_word_is_in_one_segment_of_a_fit_size(text, packs, live):
    result = list(map(words_in, segments(text, packs, live)))
    assert all(0 < len(segment) <= 30 for segment in result)
    wanted = words_in(item for word in read_words([text]) for item in word.spoken)
    assert [word for segment in result for word in segment] == wanted


def test_a_sentence_of_five_thousand_words_is_kept_whole():
    result = sizes("so " * 5_000)
    assert sum(result) == 5_000
    assert 3 <= min(result) <= max(result) <= 30
