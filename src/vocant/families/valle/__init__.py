"""VALL-E: an AR network writes each frame's first code, and a NAR network the other levels."""
