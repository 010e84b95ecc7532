"""OuteTTS's prompts as whole strings, in the forms that its library documents, and speakers."""

from contextlib import suppress

from vocant.families import Take
from vocant.text.segments import sentences
from vocant.text.words import Reading, read_words

FEATURES = {"energy": 7, "spectral_centroid": 100, "pitch": 0}


def speaker_file(release):
    """It says "The weather, then", and stops short of its full stop."""
    words = {"The": range(6), "weather,": range(10, 25), "then": range(40, 49)}
    if release.startswith("1.0"):
        fields = [
            {"word": word, "c1": [*codes], "c2": [*reversed(codes)], "features": FEATURES}
            for word, codes in words.items()
        ]
    else:
        fields = [
            {"word": word.lower().strip(","), "codes": [*codes]} for word, codes in words.items()
        ]
    timed = [
        x | {"duration": round(len(c) / 75, 2)} for x, c in zip(fields, words.values(), strict=True)
    ]
    return {"text": " The weather, then", "words": timed}


def entry(release, word, seconds, codes):
    time, sound = f"<|t_{seconds:.2f}|>", "".join(f"<|{code}|>" for code in codes)
    if release.startswith("1.0"):
        sound = "".join(
            f"<|c1_{a}|><|c2_{b}|>" for a, b in zip(codes, reversed(codes), strict=True)
        )
        features = "".join(f"<|{name}_{value}|>" for name, value in FEATURES.items())
        return f"<|word_start|>{word}<|features|>{time}{features}<|code|>{sound}<|word_end|>"
    if release.startswith("0.3"):
        return f"{word}{time}{sound}<|space|>"
    return f"{word}{time}<|code_start|>{sound}<|code_end|>"


def prompt(release, words):
    own, between = {
        "0.3": (["the", "weather<|comma|>", "then"], "<|space|>"),
        "1.0": (["The", "weather,", "then."], " "),
    }.get(release[:3], (["the", "weather", "then"], "<|text_sep|>"))
    sounds = (0.08, range(6)), (0.2, range(10, 25)), (0.12, range(40, 49))
    entries = "\n".join(entry(release, w, *sound) for w, sound in zip(own, sounds, strict=True))
    text = between.join(own + words)
    return f"<|im_start|>\n<|text_start|>{text}<|text_end|>\n<|audio_start|>\n{entries}"


def take_of(text, language="en", **options):
    words = read_words([text], Reading(language, [language]))
    items = [item for sentence in sentences(words) for item in sentence]
    spoken, written = [item.spoken for item in items], [item.word for item in items]
    return Take(spoken, written=written, language=language, **options)


def play(family, take, voice, choose):
    """Answer each of the grammar's asks with `choose`. Returns all the tokens."""
    grammar, fed = family.write(take, voice), []
    ask = next(grammar)
    with suppress(StopIteration):
        while True:
            fed += ask.feed[:, 0].tolist()
            assert fed == ask.history
            token = choose(ask)
            assert token in ask.among.outputs
            ask = grammar.send(token)
    return ask.history
