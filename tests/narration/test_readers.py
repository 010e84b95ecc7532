"""Books of every kind are read in order, and divided into their chapters."""

import struct
import zipfile

import pytest

from vocant import VocantError
from vocant.narration import epub
from vocant.narration.audiobook import read_book

PAGE = "<?xml version='1.0'?><html><head><title/></head><body>{}</body></html>"
PACKAGE = """<package xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>
  <dc:title>Tea &amp; Zoë</dc:title><dc:creator>A. One</dc:creator><dc:creator>Two</dc:creator>
  {meta}</metadata><manifest>{items}
  <item id="a" href="text/a.xhtml" media-type="application/xhtml+xml"/>
  <item id="z" href="text/z%20z.xhtml" media-type="application/xhtml+xml"/>
  <item id="m" href="text/M.xhtml" media-type="application/xhtml+xml"/>
  <item id="notes" href="notes.xhtml" media-type="application/xhtml+xml"/></manifest>
  <spine toc="toc"><itemref idref="toc"/><itemref idref="z"/><itemref idref="notes" linear="no"/>
  <itemref idref="a"/><itemref idref="m"/></spine></package>"""
FILES = {
    "META-INF/container.xml": '<container><rootfile full-path="ops/p.opf"/></container>',
    "ops/text/z z.xhtml": PAGE.format("<h1>I</h1><p>First.</p>"),
    "ops/text/a.xhtml": PAGE.format('<p>Split.</p><a id="two"/><h1>II</h1><p>Second.</p>'),
    "ops/text/m.xhtml": PAGE.format("<p>Last.</p>").encode("utf-16"),
    "ops/notes.xhtml": PAGE.format("<p>Unread.</p>"),
    "ops/c.png": "picture",
}
ENTRIES = [("One", "z%20z.xhtml"), ("Two", "a.xhtml#two"), ("Three", "m.xhtml#gone")]
POINT = '<navPoint><navLabel><text>{}</text></navLabel><content src="../text/{}"/></navPoint>'
LINKS = "".join(f'<li><a href="../text/{to}">{name}</a></li>' for name, to in ENTRIES)
VERSIONS = {
    2: {
        "ops/p.opf": PACKAGE.format(
            meta='<meta name="cover" content="c"/>',
            items='<item id="c" href="c.png"/><item id="toc" href="x/toc.ncx"/>',
        ),
        "ops/x/toc.ncx": "".join(POINT.format(*entry) for entry in ENTRIES),
    },
    3: {
        "ops/p.opf": PACKAGE.format(
            meta="",
            items='<item id="c" href="c.png" properties="cover-image"/>'
            '<item id="toc" href="x/nav.xhtml" properties="nav" media-type="text/html"/>',
        ),
        "ops/x/nav.xhtml": PAGE.format(f'<h1>Contents</h1><nav epub:type="toc">{LINKS}</nav>'),
    },
}


def write_epub(path, version=3, changes=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (FILES | VERSIONS[version] | dict(changes)).items():
            if data is not None:
                archive.writestr(name, data)
    return path


def outline(book):
    return [(section.title, section.paragraphs) for section in book.sections]


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text, **{"encoding": "utf-8"} | options)
    return read_book(tmp_path / name)


@pytest.mark.parametrize("version", VERSIONS)
def test_an_epub_follows_its_spine_and_its_contents(version, tmp_path):
    book = read_book(write_epub(tmp_path / "a.EPUB", version))
    assert (book.title, book.author, book.cover) == ("Tea & Zoë", "A. One, Two", b"picture")
    assert outline(book) == [
        ("One", ["I", "First.", "Split."]), ("Two", ["II", "Second."]), ("Three", ["Last."]),
    ]  # fmt: skip


def test_an_epub_without_contents_is_divided_by_its_headings(tmp_path):
    book = read_book(write_epub(tmp_path / "a.epub", changes={"ops/x/nav.xhtml": None}))
    assert outline(book) == [("I", ["I", "First.", "Split."]), ("II", ["II", "Second.", "Last."])]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"META-INF/container.xml": None}, "lacks 'META-INF/container.xml'"),
        ({"ops/text/a.xhtml": None}, "lacks 'ops/text/a.xhtml'"),
        ({"META-INF/encryption.xml": '<e:CipherReference URI="ops/text/a.xhtml"/>'}, "DRM"),
        ({"ops/text/a.xhtml": bytes(50_000_001)}, "more than 50 MB of text"),
    ],
)
def test_epubs_that_cannot_be_read(changes, cause, tmp_path):
    with pytest.raises(VocantError, match=cause):
        read_book(write_epub(tmp_path / "a.epub", changes=changes))


def with_stated_size(path, name, size):
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(name.encode()) - 22, size)  # in the directory
    path.write_bytes(data)
    return path


def test_an_epub_s_size_is_judged_before_anything_is_unpacked(tmp_path, monkeypatch):
    path = with_stated_size(write_epub(tmp_path / "a.epub"), "ops/c.png", epub.LARGEST_UNPACKED)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(VocantError, match="unpacks to more than 1,000 MB"):
        read_book(path)


def test_an_epub_that_understates_its_size_is_damaged(tmp_path):
    with pytest.raises(VocantError, match="is damaged"):
        read_book(with_stated_size(write_epub(tmp_path / "a.epub"), "ops/text/a.xhtml", 10))


def test_html_is_read_as_a_browser_shows_it(tmp_path):
    page = """<!doctype html><title>T &amp; T</title><meta name=author content=Me><style>p{}</style>
        <nav>Home</nav><div role=navigation>Next</div><script>x("<p>")</script><!-- no -->
        <h1>Book</h1><h2>One<br>more</h2><p><img alt="O">nce <i>up</i>on a ti&shy;me<a
        epub:type="noteref">1</a><span class="pagenum">[7]</span>.<p hidden>No.</p><h3>Part</h3>
        <h2>Two</h2><ul><li>Tea<li>Milk</ul><table><tr><td>a</td><td>b</td></tr></table>End"""
    book = read(tmp_path, "a.html", page)
    assert (book.title, book.author) == ("T & T", "Me")
    assert outline(book) == [
        ("Book", ["Book"]),
        ("One more", ["One more", "Once upon a time.", "Part"]),
        ("Two", ["Two", "Tea", "Milk", "a, b", "End"]),
    ]


def test_paragraphs_that_are_never_closed(tmp_path):
    assert outline(read(tmp_path, "a.htm", "<p>Hi" * 3000)) == [("", ["Hi"] * 3000)]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_markdown_with_front_matter(tmp_path, newline):
    text = '---\ntitle: "A: B"\nauthor: Me\n---\n# One\n**Buy**\n[tea](x.org).\n\nTwo\n===\n- Go'
    book = read(tmp_path, "a.md", text, newline=newline)
    assert (book.title, book.author) == ("A: B", "Me")
    assert outline(book) == [("One", ["One", "Buy tea."]), ("Two", ["Two", "Go"])]


WRAPPED = """\
Title: The Pool

Chapter I. Down
Chapter II. Up

CHAPTER I.
Down

It was a well-known fact that the pool at the end of the _long_ gar-
den had no bottom, and Mr. Vane, who was himself a rather well-
known man, had often said so to all who would stop and hear him.
Chapter 3 of his book, which nobody had read, was all about it.
“Nonsense,” said Zoë.
She went to look for herself, and took a very long stick along.
  It came back wet.

Chapter II. Up
So that was settled, at any rate for those who had seen the stick.
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_wrapped_text(encoding, newline, tmp_path):
    book = read(tmp_path, "a.txt", WRAPPED, encoding=encoding, newline=newline)
    (_, front), (first, (_, pool, *rest)), (second, _) = outline(book)
    assert (book.title, first, second) == ("The Pool", "CHAPTER I. Down", "Chapter II. Up")
    assert front == ["Title: The Pool", "Chapter I. Down", "Chapter II. Up"]
    assert "the long garden had no bottom, and Mr. Vane, who was himself a rather well-kn" in pool
    assert pool.endswith("all about it. “Nonsense,” said Zoë.")
    assert [paragraph[:8] for paragraph in rest] == ["She went", "It came "]


def test_text_with_a_paragraph_on_each_line(tmp_path):
    lines = ["Prologue", "It went on and on, " * 9, "No stop", "Chapter One", "Then more. " * 20]
    book = read(tmp_path, "a.txt", "\n".join(lines))
    assert [(title, len(rest)) for title, rest in outline(book)] == [
        ("Prologue", 3), ("Chapter One", 2),
    ]  # fmt: skip
