"""The spellings that are expected here are those of OuteTTS's library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.prompts import take_of
from vocant.families.outetts import spelling


def spelled(speller, text, language="en"):
    take = take_of(text, language)
    items = speller(take.spoken, take.written)
    assert len(items) == len(take.spoken)
    return [word for words in items for word in words]


def romanised(spoken, written):
    return spelling.romanised(spoken)


@pytest.mark.parametrize(
    ("speller", "language", "text", "wanted"),
    [
        (romanised, "en", "It's well-known, Zoë!", "its well known zoe"),
        (romanised, "ko", "며칠 후, 그림을 보았다.", "myeocil hu geurimeul boassda"),
        (romanised, "zh", "三个月内，九十五亿的价格", "three geyue nei ninety five yide jiage"),
        (romanised, "zh", "一直以来", "onezhi yilai"),
        (spelling.punctuated, "ja", "スコットランドの人々", "sukotsutorando no ren"),
        (romanised, "zh", "5%", "baifen zhi five"),
        (romanised, "ko", "진짜 ㅋㅋ", "jinjja kk"),
        (spelling.as_written, "en", '<sub alias="W H O">who</sub> went', "W H O went"),
        (romanised, "ja", "この辺りでは雪が多い", "kono bianri de ha xue ga duoi"),
        (spelling.punctuated, "en", 'He said "no," then... left?', 'he said" no," then... left?'),
        (spelling.punctuated, "en", "Ask K. Webb; pay $2.", "ask k webb, pay two dollars."),
        (spelling.punctuated, "de", "Die Gesprächspartnerin.", "die gesprachspartnerin."),
        (spelling.punctuated, "ko", "교대할 때 섞여", "gyodaehal ttae seokkyeo"),
        (spelling.punctuated, "zh", "一直以来，有名无实。", "yizhi yilai, youming wushi."),
        (spelling.as_written, "en", "“It’s well-known; Zoë…” Go!!", "It's well-known; Zoë... Go!"),
        (spelling.as_written, "en", "Pay $2, Mr. Webb 🙂", "Pay two dollars, mister Webb"),
        (spelling.as_written, "en", "to Москва now", "to Moskva now"),
        (spelling.as_written, "ru", "Привет, мир!", "Привет, мир!"),
    ],
)
def test_spellings(speller, language, text, wanted):
    assert " ".join(spelled(speller, text, language)) == wanted


def test_chinese_is_joined_without_spaces():
    words = spelled(spelling.as_written, "你好，我用 Open AI 说话。", "zh")
    assert spelling.joined(words, "zh") == "你好, 我用Open AI说话。"


@pytest.mark.parametrize(
    ("words", "text", "wanted"),
    [
        ("theyre here", '"They\'re here," ...', 'theyre here,"...'),
        ("on twentynine il go", "On 29, il. Go!", "on twentynine, il. go!"),
        ("yizhi yilai wushi", "一直以来,无实", "yizhi yilai, wushi"),
        ("other words", "", "other words"),
    ],
)
def test_a_speaker_s_marks_come_from_its_text(words, text, wanted):
    assert " ".join(spelling.with_marks(words.split(), text)) == wanted


@given(st.text("ab C'é-.,;\"!?5$ 🙂", max_size=30))
def test_no_spelling_loses_a_word_or_makes_an_empty_one(text):
    letters = "".join(spelled(romanised, text))
    for speller in (spelling.punctuated, spelling.as_written):
        words = [spelling.letters_of(word.replace("é", "e")) for word in spelled(speller, text)]
        assert all(words)
        assert "".join(words) == letters
