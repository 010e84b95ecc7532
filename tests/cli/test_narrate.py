import time

import pytest

BOOK = "\n\n".join(f"Chapter {number}" for number in range(1, 13))


def test_a_killed_run_goes_on_to_the_same_file(command, builtin, tmp_path):
    (tmp_path / "book.txt").write_text(BOOK)
    arguments = "narrate", "book.txt", "-o", "book.flac"
    with command.start(*arguments) as process:
        while len(list(tmp_path.glob("book.flac.work/*.json"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert "of 12 passages are already made" in command(*arguments).stderr
    builtin.narrate(tmp_path / "book.txt", tmp_path / "unbroken.flac")
    assert (tmp_path / "book.flac").read_bytes() == (tmp_path / "unbroken.flac").read_bytes()
    assert not list(tmp_path.glob("book.flac.work/.*.partial"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("llm.gguf -o a.mp3", "cannot narrate llm.gguf"),
        ("book.epub -o a.mp3 -m outetts-0.2", "book.epub is not an EPUB"),
        ("book.txt -o a.mp3 --cover book.txt", "must be a JPEG or a PNG"),
        ("book.txt -o a.mp3 --language de", "only English, not German"),
        ("book -o book", "would destroy it"),
        ("book.csv -o a.mp3", "name a folder"),
        ("book.csv", 'needs a header with "text"'),
    ],
)
def test_bad_input(command, tmp_path, arguments, cause):
    for name in ("book", "book.txt", "book.epub", "book.csv"):
        (tmp_path / name).write_text(BOOK)
    assert cause in command.refuses("narrate", *arguments.split())
