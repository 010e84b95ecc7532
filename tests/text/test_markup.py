import pytest

from vocant import VocantError
from vocant.text.feed import Feed
from vocant.text.segments import sentences
from vocant.text.words import Reading, read_words, require_speech, voices_named


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("## Plan\n- **Buy** [tea](https://example.com)", "Plan. Buy tea."),
        ("I.\n\nI did.\n\n## V\nSo", "one. I did. five. So"),
        ("Title\n=====\nText\n\n---\nMore", "Title. Text. More"),
        ("Do:\n1. this\n2. *that*\n   too", "Do. one, this. two, that too."),
        ("wrapped at page\n12. Next", "wrapped at page twelve. Next"),
        ("- [x] done\n- [ ] open", "done. open."),
        ("> quoted\n> on\n>\n> again", "quoted on. again"),
        ("| Who | Age |\n|---|:-:|\n|Ann|5|\n| kg | 7 |", "Who, Age. Ann, five. kilograms, seven."),
        ("```python\n# add\nx = 2 * y\n```\nDone", "hash add. x equals two y. Done"),
        ('[green tea](http://a.b/c_(d)) ![a cat](c.png "Title here").', "green tea a cat."),
        ("~~old~~ __bold__ snake_case 2*8 \\*star", "old bold snake case two times eight star"),
        ("Note[^1] &amp; H<sub>2</sub>O<br>more <!-- not this -->", "Note and H two O, more"),
        ("List<String> & if a<b, c > d", "List String and if a b, c greater than d"),
        ('Write `<break time="x"/>`', "Write break time equals x"),
        ("The <speak> tag", "The speak tag"),
        ("<speak># 1 &lt; 2\n\n<s>So</s><p>it</p></speak>", "number one less than two. So. it."),
        ('<?xml version="1.0"?>\n<speak version="1.1">AT&amp;T</speak>', "A T and T"),
        ('<sub alias="world health">W H O</sub>\'s, 5', "world health's, five"),
        ('<say-as interpret-as="characters">nasa1</say-as>', "N A S A one"),
        ('<say-as interpret-as="digits">1987</say-as>', "one nine eight seven"),
        ("<say-as interpret-as='cardinal'>1100</say-as>", "one thousand one hundred"),
        ('<say-as interpret-as="ordinal">3</say-as>.', "third."),
        ('<say-as interpret-as="telephone">(20) 50</say-as>', "two zero, five zero"),
        ('<say-as interpret-as="date" format="dm">1/2</say-as>', "the first of February"),
        ("<speak>un<emphasis>like</emphasis>ly</speak>", "unlikely"),
    ],
)  # fmt: skip
def test_readings(say, written, spoken):
    assert say(written) == spoken


def test_markup_can_be_turned_off(say):
    assert say("# 1 [a](b)<break/>", markup=False) == "number one a b break"


def test_words_are_written_without_markup():
    text = '## *The* plan\n- [Buy tea](x), `a_b` [sic] <sub alias="x">Dr</sub>.\n'
    words = [word for word in read_words([text]) if word.text]
    assert [word.text for word in words] == ["The", "plan", "Buy", "tea,", "a_b", "[sic]", "Dr."]
    assert all(text.startswith(word.text.rstrip(",."), word.offset) for word in words)


def openings(text):
    feed = Feed(sentences(read_words([text])), packs=True, arriving=False)
    firsts = [segment[0].word for segment in iter(lambda: feed.next(idle=True), [])]
    return [(word.text, word.follows, word.pause_before, word.voice) for word in firsts]


def test_a_segment_ends_with_its_paragraph():
    assert openings("# Title\n\nOne. Two.\n\n🙂 Three.Four\n- five") == [
        ("Title", None, None, None),
        ("One.", "heading", None, None),
        ("Three.Four", "paragraph", None, None),
    ]


def test_a_segment_ends_at_a_break_and_at_a_change_of_voice():
    text = """<speak><break time="1s"/>One <break time="250ms"/><break strength="weak"/> two
        <voice name="a">three <voice name="b">four</voice>, five</voice> six</speak>"""
    assert openings(text) == [
        ("One", None, 1.0, None),
        ("two", None, 0.5, None),
        ("three", None, None, "a"),
        ("four,", None, None, "b"),
        ("five", None, None, "a"),
        ("six", None, None, None),
    ]
    assert voices_named(text) == ["a", "b"]


def test_breaks_in_a_row_are_limited_and_a_last_one_is_kept():
    *_, last = read_words(["Hi" + '<break time="9s"/>' * 3])
    assert (last.text, last.spoken, last.pause_before) == ("", (), 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<speak>Hi", "no </speak>"),
        ("<speak>Hi</voice></speak>", "</voice> that closes nothing"),
        ("<speak>Hi <shout>x</shout></speak>", "unknown or broken tag, <shout>"),
        ("<speak>Hi <voice>x</voice></speak>", "needs name="),
        ("Hi <break time=1s/>", "needs quotes"),
        ('Hi <break time="soon"/>', "like 500ms or 2s"),
        ('Hi <break time="11s"/>', "at most 10 seconds"),
        ('Hi <break strength="loud"/>', "one of none"),
        ('Hi <say-as interpret-as="song">x</say-as>', "cannot interpret as 'song'"),
        ('Hi <say-as interpret-as="date" format="md">13/1</say-as>', "no date"),
        ('Hi <sub alias="a"><sub alias="b">x</sub></sub>', "holds only text"),
        ('Hi <sub alias="a">' + "x " * 101, "over 100 words"),
        ("Hi " + '<voice name="a">' * 17, "more than 16 deep"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><speak>&b;</speak>', "<!DOCTYPE>"),
        ("<speak><break/></speak>", "nothing to speak"),
    ],
)
def test_bad_ssml_is_refused_before_any_work(text, cause):
    with pytest.raises(VocantError, match=cause):
        require_speech(text)


def test_an_ignored_tag_is_reported_once(say, caplog):
    assert say('<speak><prosody rate="2">a</prosody> <prosody>b</prosody></speak>') == "a b"
    assert caplog.messages == ["SSML's <prosody> is ignored"]


def test_words_without_spaces_keep_their_place_among_marks():
    text = "これは**大切**な[雪](url)です"
    words = read_words([text], Reading("ja", ["ja"]))
    assert [(word.text, word.offset) for word in words] == [
        (each, text.index(each)) for each in ["これ", "は", "大切", "な", "雪", "です"]
    ]
