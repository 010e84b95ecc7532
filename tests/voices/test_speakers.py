import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.outetts import SPEAKER
from support.prompts import speaker_file
from vocant import VocantError
from vocant.voices.speakers import Entry, parse_speaker, speaker_json

GOOD = {"word": "a", "duration": 0.1, "codes": [1]}
PAIRED = {"word": "A", "duration": 0.1, "c1": [1], "c2": [2], "features": {"pitch": 3}}
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(st.characters(), max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.just("pitch"), inner),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_speaker_file_as_editors_save_it(oute_tts, tmp_path, encoding):
    (path := tmp_path / "s.json").write_text(
        json.dumps(SPEAKER, indent=2), encoding, newline="\r\n"
    )
    assert oute_tts.family.voice(path).entries[0] == Entry("the", 0.08, [0, 1, 2, 3, 4, 5])


@pytest.mark.parametrize(("release", "levels"), [("0.2", 1), ("1.0", 2)])
def test_what_is_read_is_written_back(release, levels):
    contents = speaker_file(release)
    written = json.loads(speaker_json(parse_speaker(contents, levels, 64, "it")))
    assert written.items() > contents.items()
    assert written.get("interface_version") == {"0.2": None, "1.0": 3}[release]


@pytest.mark.parametrize(
    ("notes", "language"),
    [({}, "en"), ({"language": "ko"}, "ko"), ({"speaker": "jp_male_1"}, "ja")],
)
def test_a_speaker_s_language(notes, language):
    assert parse_speaker({"words": [GOOD]} | notes, 1, 64, "it").language == language


@pytest.mark.parametrize(
    ("contents", "levels", "cause"),
    [
        ([], 1, 'no list of "words"'),
        ({"words": [GOOD, {"word": "b"}]}, 1, "word 2: a .* are needed"),
        ({"words": [GOOD | {"codes": [64]}]}, 1, "from 0 to 63"),
        ({"words": [GOOD | {"codes": [1] * 3001}]}, 1, "too long"),
        ({"words": [GOOD], "text": "a" * 5001}, 1, "too long"),
        ({"words": [PAIRED]}, 1, "for OuteTTS 1.0"),
        ({"words": [PAIRED | {"c2": []}]}, 2, "equally long"),
        ({"words": [PAIRED | {"features": {"energy": 101}}]}, 2, "from 0 to 100"),
    ],
)
def test_broken_speakers(contents, levels, cause):
    with pytest.raises(VocantError, match=cause):
        parse_speaker(contents, levels, 64, "it")


@given(st.sampled_from([*GOOD, *PAIRED, "text", "language", "global_features"]), JSON)
def test_any_json_is_a_sound_voice_or_refused(key, value):
    for levels, word in enumerate([GOOD, PAIRED], 1):
        try:
            speaker = parse_speaker({"words": [word | {key: value}], key: value}, levels, 64, "it")
        except VocantError:
            continue
        (entry,) = speaker.entries
        assert entry.word.encode() + speaker.text.encode()
        assert entry.seconds >= 0
        assert set(entry.codes) <= set(range(64))
        assert set(entry.features) <= set(range(101))
