"""`vocant`, failing if Gloo's threads outlive it: now and then they abort an exiting process."""

from pathlib import Path

from vocant.cli import main

try:
    main()
finally:
    threads = [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]
    assert not any("gloo" in name for name in threads), threads
