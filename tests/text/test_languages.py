import sys

import pytest

from vocant import VocantError
from vocant.text.languages import LANGUAGES
from vocant.text.scripts import join_words
from vocant.text.words import Reading, checked, language_code, read_words, require_speech

GERMAN = "Das ist nicht die Antwort, und ich weiß es auch, denn wir sind mit dem Zug gefahren."


@pytest.mark.parametrize(
    ("name", "code"),
    [("de", "de"), ("German", "de"), ("de-DE", "de"), ("JP", "ja"), ("zh_CN.UTF-8", "zh")],
)
def test_languages_go_by_many_names(name, code):
    assert language_code(name) == code


def test_an_unknown_language_is_refused():
    with pytest.raises(VocantError, match=r"'Klingon'; it reads ar, be"):
        language_code("Klingon")


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("de", "Am 3. Mai 1905", "Am dritten Mai neunzehnhundertfünf"),
        ("de", "z. B. für Dr. Öz.", "z B für Dr Öz."),
        ("de", "1.200,5 €, -2 %", "eintausendzweihundert Komma fünf Euro, minus zwei Prozent"),
        ("fr", "« L’été » : 2 000 000 $ ! Il y en a.", "L'été, deux millions dollars! Il y en a."),
        ("ru", "А. С. купил 21 iPhone.", "А С купил двадцать один iPhone."),
        ("ko", "29일 3.5% 올랐다.", "이십구 일 삼 점 오 퍼센트 올랐다."),
        ("ar", "مرحبا، عندك ٣؟", "مرحبا, عندك ثلاثة?"),
        ("fa", "۲ می\u200cخواهم", "دو می\u200cخواهم"),
        ("ta", "என்னிடம் 2", "என்னிடம் இரண்டு"),
        ("bn", "আমার ১২৩ টাকা।", "আমার 123 টাকা."),
        ("ja", "雪が多い、3.5メートル。", "雪 が 多い, 三 点 五 メートル."),
        ("zh", "有1/3的人，2024/1/3", "有 三 分之 一 的 人, 二千零二十四 一 三"),
        ("zh", "2020年，12%？", "二 零 二 零 年, 百分之 十二?"),
    ],
)  # fmt: skip
def test_readings(say, language, written, spoken):
    assert say(written, language) == spoken


@pytest.mark.parametrize("language", sorted(LANGUAGES.keys() - {"bn"}))
def test_numbers_are_spelled_in_every_language(say, language):
    numbers = ["0", "21", "1987", "2000345", "9" * 20, "-5", "5%", "5€"]
    readings = {say(f"x {number}", language) for number in [*numbers, "5", ""]}
    assert len(readings) == len(numbers) + 2
    assert not any(character.isdigit() for reading in readings for character in reading)


def test_japanese_words_keep_their_place_and_their_punctuation():
    text = "彼は「雪だ！」と言った。AIは5つ。"
    words = list(read_words(text, Reading("ja", ["ja"])))
    assert " ".join(word.text for word in words) == "彼 は 「雪 だ！」 と 言っ た。 AI は 5 つ。"
    assert all(text.startswith(word.text, word.offset) for word in words)
    assert join_words([*(word.text for word in words), "to", "be"]) == f"{text}to be"


def test_a_book_without_spaces_is_no_long_word():
    text, reading = "雪が多い" * 2_600, Reading("ja", ["ja"])
    assert "".join(word.text for word in read_words([text], reading)) == text


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fugashi", None)
    with pytest.raises(VocantError, match=r"\[languages\] extra"):
        require_speech("雪", Reading("ja", ["ja"]))


def test_a_stray_word_is_transliterated_and_reported_once(say, caplog):
    text = "He said Привет, and again he said Привет, with 2π"
    require_speech(text)
    assert say(text) == "He said Privet, and again he said Privet, with two pi"
    assert [record.name for record in caplog.records] == ["vocant.text"]
    assert caplog.messages == ["'Привет,' is in Cyrillic, and is read as 'Privet'"]
    assert say("Größe Привет", "de") == "Größe Privet"


def test_letters_lost_in_decoding_are_reported(say, caplog):
    assert say("Zo\udceb") == "Zo"
    assert "lost in decoding" in caplog.text


def test_reports_are_bounded(say, caplog):
    say(" ".join("да" * count for count in range(1, 40)))
    assert len(caplog.messages) == 11


@pytest.mark.parametrize(
    ("text", "language", "known", "cause"),
    [
        ("Привет, Tom", "en", ["en"], "is in Cyrillic, and this model speaks only English$"),
        ("<speak>Привет</speak>", "en", ["en", "ru"], "not English: give --language ru$"),
        ("雪が多い", "en", ["en", "zh"], "in Japanese, .* only Chinese and English$"),
        ("안녕하세요", "ja", ["ja", "ko"], "Hangul, not Japanese: give --language ko$"),
        ("Hallo", "de", ["en"], "speaks only English, not German$"),
        (GERMAN, "en", ["en"], "is in German, and this model speaks only English$"),
        (GERMAN, "en", ["en", "de"], "give --language de$"),
    ],
)
def test_a_text_that_the_model_cannot_speak_is_refused_by_name(text, language, known, cause):
    with pytest.raises(VocantError, match=cause):
        require_speech(text, Reading(language, known))
    with pytest.raises(VocantError, match=cause):
        list(checked(text, Reading(language, known)))


@pytest.mark.parametrize(
    "text",
    [
        f'She wrote to me, "{GERMAN}", and that was the last that I heard of it for a year.',
        "Los Angeles, La Paz, El Paso, Las Vegas, Rio de Janeiro",
        "Καλή! is what they say in the morning.",
    ],
)
def test_english_with_foreign_words_in_it_is_not_refused(text):
    require_speech(text)
    assert "".join(checked(text)) == text
