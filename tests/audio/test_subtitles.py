"""Subtitles are read back by pysubs2, and by FFmpeg."""

import io
from itertools import pairwise

import av
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocant import TimedWord
from vocant.subtitles import subtitles


def written(text, kind, start=0):
    """A word takes 0.3 seconds, and "|" is a pause as between sentences."""
    words = [
        TimedWord(word, start + 0.3 * at, start + 0.3 * (at + 1))
        for at, word in enumerate(text.split())
        if word != "|"
    ]
    return "".join(subtitles(words, kind))


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_cues_follow_sentences_and_clauses(kind):
    text = "Yes. | Mr. Vane paid $740 for the old house on the hill by the sea, and then he sold "
    cues = pysubs2.SSAFile.from_string(written(f"{text} it to Zoë for far less.", kind, 3599.5))
    assert cues.format == kind
    assert [(cue.start - 3_599_500, cue.end - 3_599_500, cue.plaintext) for cue in cues] == [
        (0, 600, "Yes."),  # left up until the next, to be read
        (600, 4800, "Mr. Vane paid $740 for the old\nhouse on the hill by the sea,"),
        (4800, 7800, "and then he sold it to Zoë for far less."),
    ]


@pytest.mark.parametrize(("kind", "container"), [("srt", "srt"), ("vtt", "webvtt")])
def test_a_user_s_text_stays_text(kind, container):
    text = "<b>a</b> &amp; {y:i}b --> c"
    with av.open(io.BytesIO(written(text, kind).encode()), format=container) as file:
        (packet,) = (packet for packet in file.demux() if packet.size)
        (cue,) = packet.decode()
    shown = cue.ass.decode().split(",", 8)[-1].replace("\u2060", "").replace("\\{{}", "{")
    assert shown == text


@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from(".,x"), st.integers(1, 3))))
def test_every_word_is_shown_once_in_short_lines(shapes):
    words, now = [TimedWord("So", 0, 1)], 1
    for length, mark, seconds in shapes:
        words.append(TimedWord("w" * length + mark, now + 0.2, now := now + 0.2 + seconds))
    cues = pysubs2.SSAFile.from_string("".join(subtitles(words, "srt")))
    assert " ".join(cue.plaintext for cue in cues).split() == [word.text for word in words]
    assert all(len(line) <= 42 for cue in cues for line in cue.plaintext.split("\n"))
    assert all(cue.plaintext.count("\n") < 2 and 0 <= cue.duration <= 7000 for cue in cues)
    assert all(a.end <= b.start for a, b in pairwise(cues))
