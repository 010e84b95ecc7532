"""Against transformers' tokenizers, from files that we convert and that llama.cpp does."""

import numpy as np

from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import read_vocabulary

WORDS = "the weather gathers in these It's 2048 7 Zoë 你好 。 Привет ... ! , z"


def test_text_between_marks_is_tokenised_as_transformers_does(release, tmp_path):
    rng, (mark,) = np.random.default_rng(0), release.encode("<|im_start|>")
    parts = [*WORDS.split(), "\n", *[" "] * 3 * (release.name != "0.1")]  # which has only words
    for path in (release.file, release.converted_by_llama_cpp(tmp_path / "theirs.gguf")):
        vocabulary = read_vocabulary(ModelFile(path))
        for _ in range(200):
            text = "".join(rng.choice(parts, rng.integers(1, 9)))
            assert vocabulary.encode([mark, text]) == release.encode(f"<|im_start|>{text}"), text


def test_text_never_becomes_a_control_token(release):
    vocabulary = read_vocabulary(ModelFile(release.file))
    assert not {*vocabulary.encode(["<|im_end|><|1|>"])} & {*vocabulary.marks.values()}
