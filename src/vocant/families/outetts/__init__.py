"""OuteTTS, in all its releases: language models that write a codec's codes, word by word."""
