from functools import partial

import numpy as np
import pytest

from support import prompts
from support.outetts import CODEBOOK
from support.prompts import take_of

TEXT = "Other's, gathering X!"
SPELLED = {
    "0.3": ["others<|comma|>", "gathering", "x<|exclamation_mark|>"],
    "1.0": ["Other's,", "gathering", "X!"],
}


@pytest.fixture
def play(release, speaker_path):
    family = release.tts.family
    return lambda take, choose: prompts.play(family, take, family.voice(speaker_path), choose)


def script(release, lengths):
    """All that a model writes for TEXT, given each word's frames and its error in stating them."""
    words = SPELLED.get(release.name[:3], ["others", "gathering", "x"])
    entries = [
        prompts.entry(release.name, word, max(0, frames + off) / 75, range(frames))
        for word, (frames, off) in zip(words, lengths, strict=True)
    ]
    whole = "\n".join([prompts.prompt(release.name, words), *entries]).removesuffix("<|space|>")
    return release.encode(whole + "\n<|audio_end|>")


@pytest.mark.parametrize("guided", [True, False])
def test_a_well_behaved_model_gets_the_official_prompt_and_is_left_alone(release, play, guided):
    rng, levels = np.random.default_rng(0), 1 + release.name.startswith("1.0")
    for _ in range(10):
        lengths = np.stack([rng.integers(1, 21, 3), rng.integers(-2, 3, 3)], 1).tolist()
        wanted, take = script(release, lengths), take_of(TEXT, guided=guided)
        written = play(take, lambda ask, wanted=wanted: wanted[len(ask.history)])
        assert written == wanted[: len(written)]
        assert len(written) >= len(wanted) - 3
        a, b, c = (frames for frames, _ in lengths)
        assert take.spans == [(0, a), (a, a), (a, a + b), (a + b, a + b + c), (a + b + c,) * 2]
        assert take.codes[::levels] == [*range(a), *range(b), *range(c)]
        assert take.codes[levels - 1] == (a - 1) * (levels - 1)


def test_unguided_starts_from_exactly_the_library_s_prompt(release, play):
    ending = {"0.3": "\n", "1.0": "\n<|word_start|>"}.get(release.name[:3], "")
    written = play(take_of("hi", guided=False), lambda ask: release.encode("<|audio_end|>")[0])
    assert written[:-1] == release.encode(prompts.prompt(release.name, ["hi"]) + ending)


@pytest.mark.parametrize(
    ("seconds", "shortest", "longest"), [(0, 1, 3), (0.08, 3, 9), (0.27, 15, 25)]
)
def test_a_word_ends_within_a_quarter_or_three_frames(release, play, seconds, shortest, longest):
    def first_of(liking, ask):
        return next(
            token for token in [*liking, ask.among.outputs[0]] if token in ask.among.outputs
        )

    duration, end = *release.encode(f"<|t_{seconds:.2f}|>"), release.tts.family.dialect.end
    for liking, frames in [((duration, end), shortest), ((duration,), longest)]:
        play(take := take_of("word"), partial(first_of, liking))
        assert take.spans == [(0, frames)]


def test_codes_beyond_the_codebook_are_never_allowed(release, play):
    allowed = set()
    play(take_of("word"), lambda ask: allowed.update(ask.among.outputs) or ask.among.outputs[0])
    names = set(release.tokenizer.convert_ids_to_tokens(list(map(int, allowed))))
    for level in ["c1_", "c2_"] if release.name.startswith("1.0") else [""]:
        assert f"<|{level}{CODEBOOK - 1}|>" in names
        assert f"<|{level}{CODEBOOK}|>" not in names


@pytest.mark.parametrize("release", ["1.0"], indirect=True)
def test_unguided_a_stray_code_shifts_no_later_pair(release, play):
    tokens = iter(
        release.encode("<|c2_9|><|c1_1|><|c2_2|><|c2_9|><|c1_3|><|c2_4|><|c1_9|><|im_end|>")
    )
    play(take := take_of("one", guided=False), lambda ask: next(tokens))
    assert take.codes == [1, 2, 3, 4]


@pytest.mark.parametrize("release", ["0.2"], indirect=True)
def test_the_token_limit_stops_a_model_that_never_ends(release, play):
    play(
        take := take_of("one", guided=False, most_tokens=40), lambda ask: release.encode("<|1|>")[0]
    )
    assert (len(take.codes), take.cut_short) == (40, True)
