"""Have llama.cpp's llama-server run an OuteTTS or its vocoder, while Vocant does the rest."""


def is_address(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))
