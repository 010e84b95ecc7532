"""Read an EPUB 2 or 3: its documents in reading order, divided as its table of contents says."""

import posixpath
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from bs4 import Tag
from bs4.dammit import UnicodeDammit

from vocant.errors import VocantError
from vocant.files import ENCODINGS, LARGEST_INPUT
from vocant.narration.book import Block, Book, Section, by_headings, one_line
from vocant.narration.pages import attribute, blocks_of, parse

LARGEST_UNPACKED = 1_000_000_000  # bytes, pictures and all
DEEPEST_ENTRY = 2  # in the contents: parts and their chapters, or chapters and their sections
ENCRYPTION = "META-INF/encryption.xml"

Place = tuple[str, str]  # a document's name in the archive, and an anchor in it or ""


def read_epub(path: Path) -> Book:
    try:
        with ZipFile(path) as archive:
            return _Epub(path, archive).book()
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise VocantError(f"{path} is not an EPUB, or is damaged: {error}") from error
    except OSError as error:
        raise VocantError(f"cannot read {path}: {error.strerror}") from error


class _Epub:
    def __init__(self, path: Path, archive: ZipFile) -> None:
        self._path, self._archive = path, archive
        if sum(entry.file_size for entry in archive.infolist()) > LARGEST_UNPACKED:
            raise VocantError(f"{path} unpacks to more than {LARGEST_UNPACKED // 10**6:,} MB")
        # Books made on Windows and macOS get the case of their own names wrong.
        self._entries = {entry.filename.lower(): entry for entry in archive.infolist()}
        root = _first(self._page("META-INF/container.xml"), "rootfile")
        self._home = attribute(root, "full-path")
        self._package = self._page(self._home)
        self._items = {attribute(item, "id"): item for item in _all(self._package, "item")}
        self._nav = self._having("nav")

    def book(self) -> Book:
        spine = [
            self._name(item)
            for entry in _all(self._package, "itemref")
            if attribute(entry, "linear") != "no"
            and (item := self._items.get(attribute(entry, "idref")))
            and "html" in attribute(item, "media-type")
            and item is not self._nav
        ]
        self._require_small(spine)
        self._require_open(spine)
        documents = [(name, list(blocks_of(self._page(name)))) for name in spine]
        sections = _by_contents(documents, dict(self._contents()))
        if len(sections) < 2:
            sections = by_headings([b for _, blocks in documents for b in blocks if b.text])
        title = _first(self._package, "title")
        authors = ", ".join(tag.get_text() for tag in _all(self._package, "creator"))
        return Book(
            sections, one_line(title.text if title else ""), one_line(authors), self._cover()
        )

    def _contents(self) -> Iterator[tuple[Place, str]]:
        """EPUB 3 lists them in HTML, and EPUB 2 in an NCX file."""
        ncx = self._items.get(attribute(_first(self._package, "spine"), "toc"))
        if self._nav and self._holds(name := self._name(self._nav)):
            lists = _all(self._page(name), "nav")
            toc = next((tag for tag in lists if "toc" in attribute(tag, "epub:type")), None)
            for link in _all(toc, "a") if toc else ():
                if len(link.find_parents("li", limit=DEEPEST_ENTRY + 1)) <= DEEPEST_ENTRY:
                    yield _place(name, attribute(link, "href")), one_line(link.text)
        elif ncx and self._holds(name := self._name(ncx)):
            for point in _all(self._page(name), "navpoint"):
                label, target = _first(point, "text"), attribute(_first(point, "content"), "src")
                if len(point.find_parents(point.name, limit=DEEPEST_ENTRY)) < DEEPEST_ENTRY:
                    yield _place(name, target), one_line(label.text if label else "")

    def _cover(self) -> bytes:
        note = self._package.find(_named("meta"), {"name": "cover"})
        item = self._having("cover-image") or self._items.get(attribute(note, "content"))
        return self._read(self._name(item)) if item and self._holds(self._name(item)) else b""

    def _having(self, role: str) -> Tag | None:
        items = self._items.values()
        return next((item for item in items if role in attribute(item, "properties").split()), None)

    def _name(self, item: Tag) -> str:
        return _place(self._home, attribute(item, "href"))[0]

    def _holds(self, name: str) -> bool:
        return name.lower() in self._entries

    def _require_small(self, names: list[str]) -> None:
        if missing := [name for name in names if not self._holds(name)]:
            raise VocantError(f"{self._path} is not a whole EPUB: it lacks {missing[0]!r}")
        if sum(self._entries[name.lower()].file_size for name in names) > LARGEST_INPUT:
            most = LARGEST_INPUT // 10**6
            raise VocantError(f"{self._path} unpacks to more than {most} MB of text")

    def _require_open(self, names: list[str]) -> None:
        """Many books encrypt only their fonts."""
        locked = _all(self._page(ENCRYPTION), "cipherreference") if self._holds(ENCRYPTION) else []
        if {_place("", attribute(tag, "uri"))[0] for tag in locked}.intersection(names):
            raise VocantError(f"{self._path} is locked by DRM, and cannot be read")

    def _page(self, name: str) -> Tag:
        return parse(UnicodeDammit(self._read(name), user_encodings=ENCODINGS).unicode_markup or "")

    def _read(self, name: str) -> bytes:
        self._require_small([name])
        entry = self._entries[name.lower()]
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others unpack without a bound
            raise BadZipFile(f"{name!r} is packed in a way that EPUB does not allow")
        with self._archive.open(entry) as file:
            return file.read(entry.file_size)  # and no more, if that size is a lie


def _by_contents(
    documents: list[tuple[str, list[Block]]], titles: dict[Place, str]
) -> list[Section]:
    sections = [Section("")]
    for name, blocks in documents:
        known = {anchor for block in blocks for anchor in block.anchors}
        # An entry whose anchor is missing still tells which document it means.
        lost = [anchor for home, anchor in titles if home == name and anchor not in known]
        for block in blocks:
            anchors, lost = [*lost, *block.anchors], []
            if named := [titles[name, anchor] for anchor in anchors if (name, anchor) in titles]:
                sections.append(Section(named[0]))
            if block.text:
                sections[-1].paragraphs.append(block.text)
    return [section for section in sections if section.paragraphs]


def _place(source: str, address: str) -> Place:
    """Where an address in the document `source` points."""
    name, _, anchor = address.partition("#")
    name = posixpath.join(posixpath.dirname(source), unquote(name)) if name else source
    return posixpath.normpath(name).lstrip("/").lower(), unquote(anchor)


def _named(name: str) -> re.Pattern[str]:
    """With any prefix, such as dc: or opf:."""
    return re.compile(rf"(^|:){name}$")


def _all(parent: Tag, name: str) -> list[Tag]:
    return list(parent.find_all(_named(name)))


def _first(parent: Tag, name: str) -> Tag | None:
    return parent.find(_named(name))
