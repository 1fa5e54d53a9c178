"""The pages that report.html embeds: as the extractor saw them, small, and within a budget."""

import base64
import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from msgspec.structs import replace
from PIL import Image

from tallyproof.corpus.effects import resized
from tallyproof.corpus.inputs import prepare_input
from tallyproof.corpus.pages import Pixels, each_page
from tallyproof.errors import DataError
from tallyproof.model.answers import CLEAN
from tallyproof.model.runs import JudgedRun
from tallyproof.reports.html.gallery import Card
from tallyproof.reports.html.pictures import Picture, Pictures, Sheet
from tallyproof.reports.html.wanted import wanted_cards

_BOX_DPI = 150  # of the boxes in a manifest
_DISTORTING = ("rotate", "perspective")
_PAGES_A_DOCUMENT = 3
_GAP = 24

# Time is bounded by effort, in clean generated pages: a scan or a degraded page takes longer.
_EFFORT = 100
_PHOTO_EFFORT = 3
# Base64 counted, these keep a report under 5 MB and under 20 MB.
_GENERATED_BYTES = 4_200_000
_OWN_BYTES = 10_000_000

_PHOTO_PIXELS = 1_200_000
_PHOTO_QUALITY = 55
_GREYS = (20, 130, 228, 255)
_NEAREST_GREY = np.abs(np.arange(256)[:, None] - _GREYS).argmin(axis=1).astype(np.uint8)


def pictures_for(runs: Sequence[JudgedRun]) -> Pictures:
    """A document that cannot be read is listed with the reason, and stops nothing."""
    if not runs:
        return Pictures()
    run = runs[0]
    wanted = wanted_cards(runs)
    efforts = accumulate(_effort(card, run) for card in wanted)
    cards = wanted[: sum(1 for _ in takewhile(lambda spent: spent <= _EFFORT, efforts))]
    room = _GENERATED_BYTES if run.corpus.generated else _OWN_BYTES
    shown, unreadable = {}, {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        made = [pool.submit(_picture, f"page{n}", card, run) for n, card in enumerate(cards)]
        for card, future in zip(cards, made, strict=True):
            try:
                picture = future.result()
            except (DataError, OSError):
                unreadable[card.view] = "the file has moved or changed since the run"
                continue
            room -= sum(len(sheet.uri) for sheet in picture.sheets)
            if room < 0:
                pool.shutdown(cancel_futures=True)
                break
            shown[card.view] = picture
    return Pictures(shown, unreadable)


def _page_numbers(card: Card) -> tuple[int, ...]:
    return card.document.pages or tuple(range(1, card.document.page_count + 1))


def _is_print(card: Card, run: JudgedRun) -> bool:
    return run.corpus.generated and card.call.condition == CLEAN


def _effort(card: Card, run: JudgedRun) -> int:
    pages = min(len(_page_numbers(card)), _PAGES_A_DOCUMENT)
    return pages if _is_print(card, run) else pages * _PHOTO_EFFORT


def _picture(name: str, card: Card, run: JudgedRun) -> Picture:
    source = run.corpus.root / card.document.path
    data = source.read_bytes()
    if hashlib.sha256(data).hexdigest() != card.document.sha256:
        raise DataError(f"{source} has changed.")
    numbers = _page_numbers(card)[:_PAGES_A_DOCUMENT]
    undistorted = run.corpus.generated and not card.call.condition.startswith(_DISTORTING)
    originals = each_page(data, numbers, dpi=_BOX_DPI)
    seen = originals if card.call.condition == CLEAN else _degraded(source, numbers, card, run)
    sheets: list[Sheet] = []
    top = 0
    for page in seen:
        # A page that was only scaled keeps the original's units, in which its boxes are given.
        measure = next(originals) if undistorted and seen is not originals else page
        height, width = measure.shape[:2]
        sheets.append(
            Sheet(_print(page) if _is_print(card, run) else _photo(page), top, width, height)
        )
        top += height + _GAP
    return Picture(name, sheets, len(_page_numbers(card)), undistorted)


def _degraded(
    source: Path, numbers: tuple[int, ...], card: Card, run: JudgedRun
) -> Iterator[Pixels]:
    document, max_side = replace(card.document, pages=numbers), run.record.settings.max_side
    with TemporaryDirectory(prefix="tallyproof-") as scratch:
        yield from each_page(
            prepare_input(
                source, document, card.call.condition, max_side=max_side, scratch=Path(scratch)
            )
        )


def _print(page: Pixels) -> str:
    """Four greys keep type sharp at a fraction of a JPEG's size and of a WebP's time."""
    grey = page if page.ndim == 2 else cv2.cvtColor(page, cv2.COLOR_BGR2GRAY)
    image = Image.fromarray(cv2.LUT(grey, _NEAREST_GREY))
    image.putpalette([level for level in _GREYS for _ in "RGB"])
    file = io.BytesIO()
    image.save(file, "PNG", bits=2, compress_level=3)
    return _uri("png", file.getvalue())


def _photo(page: Pixels) -> str:
    factor = (_PHOTO_PIXELS / (page.shape[0] * page.shape[1])) ** 0.5
    options = [cv2.IMWRITE_JPEG_QUALITY, _PHOTO_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    small = resized(page, factor) if factor < 1 else page
    return _uri("jpeg", cv2.imencode(".jpg", small, options)[1].tobytes())


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
