"""The words of a scan or photo, by the embedded OCR."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from threading import Lock

from tallyproof.imaging.picture import Pixels
from tallyproof.model.pages import Page, Word, around, part_of
from tallyproof.ocr import load_engine
from tallyproof.ocr.engine import Scan

_APART = 0.15  # in heights of a line, between boxes that already have a margin
_LOADING = Lock()


@cache
def ocr_version() -> str | None:
    """None without the [ocr] extra."""
    try:
        metadata.version("onnxruntime")
        return metadata.version("rapidocr")
    except metadata.PackageNotFoundError:
        return None


def read_scan(image: Pixels, number: int) -> Page:
    height, width = image.shape[:2]
    if image.min() == image.max():
        return Page(number, width, height, "ocr")
    with _LOADING:
        engine = load_engine("ocr")
    return page_of(engine.scan(image), number, width, height)


def page_of(scan: Scan, number: int, width: int, height: int) -> Page:
    """`scan` is by the `ocr` engine."""
    found = zip(scan.boxes, scan.confidences, strict=True)
    lines = [
        [
            Word(text, (x, y, w, h), confidence=round(confidence, 3))
            for text, ((x, y, w, h), confidence) in zip(texts, found, strict=False)
        ]
        for texts in scan.pieces
    ]
    return Page(number, width, height, "ocr", tuple(tuple(_words(line)) for line in lines))


def _words(pieces: list[Word]) -> Iterator[Word]:
    """The engine boxes whole pieces of a line, so a word's box is its share of one."""
    right = None
    for piece in pieces:
        x, _, width, height = piece.box
        gap = "" if right is None else "\t" if x - right > _APART * height else " "
        for word in re.finditer(r"\S+", piece.text):
            box = around([part_of(piece, *word.span())])
            yield Word(word[0], box, gap, confidence=piece.confidence)
            gap = " "
        right = x + width
