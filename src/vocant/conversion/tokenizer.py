"""A Hugging Face folder's tokenizer, as GGUF's settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
from gguf import GGUFValue, GGUFValueType, TokenType

from vocant.errors import VocantError
from vocant.files import read_json
from vocant.weights.vocabulary import KEY, WORD_PATTERNS

SPECIAL = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}
NEVER = -1e9  # the score of a token that no merge makes


def tokenizer_settings(folder: Path, size: int) -> dict[str, object]:
    """`size` is the number of embeddings, which may be more than that of tokens."""
    contents = read_json(folder / "tokenizer.json")
    try:
        tokens, types = _tokens(contents, size)
        pairs = [x.split(" ") if isinstance(x, str) else x for x in contents["model"]["merges"]]
        steps = [*_steps(contents.get("normalizer")), *_steps(contents.get("pre_tokenizer"))]
        if contents["model"].get("byte_fallback"):
            settings = _sentence_pieces(tokens, pairs, steps)
        else:
            settings = _byte_pairs(pairs, steps)
        special = gguf.SpecialVocab(folder, special_token_types=SPECIAL, n_vocab=size)
    except (LookupError, TypeError, ValueError, AttributeError, AssertionError) as error:
        raise VocantError(
            f"the tokenizer in {folder} is damaged, unfit for the model, or of an unknown kind"
        ) from error
    settings |= {"tokens": tokens, "token_type": list(map(int, types))}
    settings |= {f"{SPECIAL[name]}_token_id": n for name, n in special.special_token_ids.items()}
    settings |= {f"add_{name}_token": x for name, x in special.add_special_token.items()}
    named = {KEY + key: value for key, value in settings.items()}
    if isinstance(special.chat_template, str):  # by which llama-tts knows 0.3
        named["tokenizer.chat_template"] = special.chat_template
    return named


def _tokens(contents: Any, size: int) -> tuple[list[str], list[TokenType]]:
    tokens, types = [f"[PAD{number}]" for number in range(size)], [TokenType.UNUSED] * size
    has_bytes = contents["model"].get("byte_fallback")
    for token, number in contents["model"]["vocab"].items():
        is_byte = has_bytes and len(token) == len("<0x00>") and token.startswith("<0x")
        tokens[number], types[number] = token, TokenType.BYTE if is_byte else TokenType.NORMAL
    for added in contents["added_tokens"]:
        control = added["special"] or added["content"].startswith("<|")
        tokens[added["id"]] = added["content"]
        types[added["id"]] = TokenType.CONTROL if control else TokenType.USER_DEFINED
    "".join(tokens).encode()  # which refuses whatever is not text
    return tokens, types


def _steps(stage: Any) -> Iterator[dict[str, Any]]:
    if stage and stage["type"] == "Sequence":
        yield from stage.get("normalizers") or stage.get("pretokenizers") or []
    elif stage:
        yield stage


def _byte_pairs(pairs: list[list[str]], steps: list[dict[str, Any]]) -> dict[str, object]:
    styles: dict[tuple[str, ...], str] = {
        ("ByteLevel",): "gpt-2",
        ("Digits", "ByteLevel"): "smollm",
    }
    styles |= {(pattern, "ByteLevel"): name for name, pattern in WORD_PATTERNS.items()}
    ways = [step.get("pattern", {}).get("Regex", step["type"]) for step in steps]
    style = styles[tuple(way for way in ways if way != "NFC")]
    return {"model": "gpt2", "pre": style, "merges": [f"{left} {right}" for left, right in pairs]}


def _sentence_pieces(
    tokens: list[str], pairs: list[list[str]], steps: list[dict[str, Any]]
) -> dict[str, object]:
    """llama.cpp merges by scores, which need only put the merges' results in their order."""
    ranks = {left + right: rank for rank, (left, right) in reversed(list(enumerate(pairs)))}
    scores = [-float(ranks[token]) if token in ranks else NEVER for token in tokens]
    # With "first", only text at the very start gets a space, and a prompt starts with a token.
    opens = any(x["type"] == "Prepend" or x.get("prepend_scheme") == "always" for x in steps)
    return {
        "model": "llama",
        "pre": "default",
        "scores": GGUFValue(scores, GGUFValueType.ARRAY, GGUFValueType.FLOAT32),
        "add_space_prefix": opens,
    }
