"""Each OuteTTS release in small: a Hugging Face folder with its kinds of network and tokenizer."""

import importlib.metadata
import importlib.util
import io
import json
import string
import sys
from functools import cache

import sentencepiece
import transformers
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from support.networks import random_network
from support.outetts import CODEBOOK, MARKS, PROSE

LLAMA_3 = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 32.0}
LLAMA_3 |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
TIED = {"tie_word_embeddings": True}
NETWORKS = {
    "0.1": ("llama", {"hidden_size": 224}),  # heads of 56
    "0.2": ("qwen2", TIED),
    "0.3": ("qwen2", TIED),
    "0.3-1b": ("olmo", TIED | {"num_key_value_heads": 4}),
    "1.0": ("qwen3", TIED | {"head_dim": 64}),  # wider together than the network
    "1.0-1b": ("llama", TIED | {"rope_parameters": LLAMA_3}),
}
STYLES = {"0.3-1b": "olmo", "1.0-1b": "llama-bpe"}
CORPUS = [PROSE, *PROSE.split(), string.ascii_lowercase, "It's 2048, Zoë! 你好。\n\n Привет..."] * 2


def marks_of(release):
    framing, codes = MARKS.split()[:6], range(CODEBOOK + 4)
    durations = [f"t_{hundredths / 100:.2f}" for hundredths in range(100)]
    own = {
        "0.3": [
            "space",
            "period",
            "comma",
            "question_mark",
            "exclamation_mark",
            "double_quote",
            *codes,
        ],
        "1.0": [
            *[
                "word_start",
                "word_end",
                "features",
                "code",
                "global_features_start",
                "global_features_end",
            ],
            *(f"{level}_{code}" for level in ("c1", "c2") for code in codes),
            *(
                f"{name}_{n}"
                for name in ("energy", "spectral_centroid", "pitch")
                for n in range(101)
            ),
        ],
    }.get(release[:3], [*MARKS.split()[6:], *codes])
    return [f"<|{name}|>" for name in (*framing, *own, *durations)]


def write_tokenizer(release, folder):
    if release == "0.1":
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(CORPUS), model_writer=(model := io.BytesIO()), model_type="bpe",
            vocab_size=350, byte_fallback=True, normalization_rule_name="identity", minloglevel=2,
        )  # fmt: skip
        (folder / "tokenizer.model").write_bytes(model.getvalue())
        tokenizer = transformers.LlamaTokenizer.from_pretrained(
            folder, legacy=True, add_prefix_space=True
        )
    else:
        own = Tokenizer(models.BPE(ignore_merges=release == "1.0-1b"))
        pattern = transformers.models.qwen2.tokenization_qwen2.PRETOKENIZE_REGEX
        pattern = pattern.replace(r"|\p{N}|", r"|\p{N}{1,3}|") if release == "1.0-1b" else pattern
        steps = [pre_tokenizers.Split(Regex(pattern), "isolated")] * (release != "0.3-1b")
        steps += [pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not steps)]
        own.pre_tokenizer, alphabet = (
            pre_tokenizers.Sequence(steps),
            pre_tokenizers.ByteLevel.alphabet(),
        )
        own.train_from_iterator(CORPUS, trainers.BpeTrainer(initial_alphabet=alphabet))
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=own)
    tokenizer.add_tokens(marks_of(release), special_tokens=True)
    tokenizer.eos_token = "<|im_end|>"
    tokenizer.save_pretrained(folder)
    # As transformers 4 wrote them, and as llama.cpp's converter looks for them.
    (folder / "added_tokens.json").write_text(json.dumps(tokenizer.get_added_vocab()))
    return tokenizer


class Release:
    def __init__(self, name, folder):
        self.name, self.folder, self.tokenizer = name, folder, write_tokenizer(name, folder)
        architecture, config = NETWORKS[name]
        self.network = random_network(architecture, len(self.tokenizer) + 7, **config)
        self.network.save_pretrained(folder)

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def converted_by_llama_cpp(self, path):
        converter = _llama_cpp_converter()
        kind = converter.ModelBase.from_model_architecture(type(self.network).__name__)
        model = kind(self.folder, converter.gguf.LlamaFileType.MOSTLY_F16, path)
        # It knows tokenizers by the hashes of the published ones.
        model.get_vocab_base_pre = lambda tokenizer: STYLES.get(self.name, "qwen2")
        if self.name == "1.0-1b":  # it would take the original context to be Llama 3's
            model.hparams |= {"original_max_position_embeddings": 64}
        model.write()
        return path


@cache
def _llama_cpp_converter():
    files = importlib.metadata.files("llama-cpp-python")
    (script,) = (file.locate() for file in files if file.name == "convert_hf_to_gguf.py")
    spec = importlib.util.spec_from_file_location("convert_hf_to_gguf", script)
    spec.loader.exec_module(
        sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
    )
    return sys.modules[spec.name]
