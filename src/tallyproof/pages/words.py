"""A document's words with their boxes: from a PDF's text layer, or else by OCR.

    pages = read_words(path, cache=project.store.words_cache())

Each `Page` (see `model.pages`) has its number, its size, its `source` and its lines of words.
A scan is "unread" without the [ocr] extra. `pages.finding` finds values among the words.
"""

import hashlib
import os
import tempfile
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec

from tallyproof.cores import cores
from tallyproof.errors import DataError, UsageError
from tallyproof.imaging.decoding import PDF_DPI, opened, page_indices
from tallyproof.imaging.pdf import Pdf
from tallyproof.imaging.picture import Picture
from tallyproof.model.codec import decode_as, encode
from tallyproof.model.pages import Page
from tallyproof.pages.scanned import ocr_version, read_scan
from tallyproof.pages.text_layer import read_text_layer

_VERSION = 2  # raise it when the same page would give other words
_MOST_THREADS = 8


def read_words(
    source: Path | bytes,
    pages: Sequence[int] = (),
    *,
    cache: Path | None = None,
    ocr: bool = True,
    scanned: Sequence[Page] = (),
) -> list[Page]:
    """Pages by number, from 1 (all, by default). Raises DataError if the file cannot be read.

    `cache` is a private folder that keeps each page under the hash of the file's content. `scanned`
    has what OCR makes of every page, where that is already known.
    """
    with opened(source) as document:
        data = source.read_bytes() if isinstance(source, Path) else source
        name = f"{hashlib.sha256(data).hexdigest()}-{_VERSION}-{ocr_version() if ocr else None}"
        read = []
        for index in page_indices(document, pages):
            file = cache and cache / f"{name}-{index + 1}.json"
            page = _recall(file) if file else None
            if page is None:
                page = _read(document, index, ocr, scanned)
                if file and page.source != "unread":
                    _keep(file, page)
            read.append(page)
    return read


def read_many(
    documents: Iterable[tuple[Path, Sequence[int]]], *, cache: Path | None = None, ocr: bool = True
) -> Generator[list[Page] | DataError, None, None]:
    """`read_words` of each file and its pages, on all cores and in order. An error is given."""

    def read(document: tuple[Path, Sequence[int]]) -> list[Page] | DataError:
        try:
            return read_words(*document, cache=cache, ocr=ocr)
        except DataError as error:
            return error

    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        yield from pool.map(read, documents)


def _read(document: Pdf | Picture, index: int, ocr: bool, scanned: Sequence[Page]) -> Page:
    if isinstance(document, Pdf):
        with document.page(index) as handle:
            page = read_text_layer(handle, index + 1)
    else:
        page = Page(index + 1, *document.size(index), "unread")
    if page.source == "unread" and scanned:
        return scanned[index]
    if page.source == "unread" and ocr and ocr_version():
        with suppress(UsageError):  # the extra is there only in part
            return read_scan(document.pixels(index, PDF_DPI, False), index + 1)
    return page


def _recall(file: Path) -> Page | None:
    try:
        return decode_as(file.read_bytes(), Page)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def _keep(file: Path, page: Page) -> None:
    """Whole or not at all, and for its owner alone. A cache that cannot be written costs time."""
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            draft.write(encode(page))
        os.replace(draft.name, file)
