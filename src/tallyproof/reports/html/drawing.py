"""What is drawn on a page: the box of each scored value, and the extractor's own boxes."""

from collections.abc import Sequence
from typing import NamedTuple

from tallyproof.model.verdicts import Verdict
from tallyproof.reports.html import pictures
from tallyproof.reports.html.gallery import Card
from tallyproof.reports.html.pictures import Box, Picture


class Mark(NamedTuple):
    box: Box
    verdict: Verdict


class Drawing(NamedTuple):
    picture: Picture
    marks: Sequence[Mark]
    outlines: str  # the extractor's boxes, as one SVG path


def draw(card: Card, picture: Picture, verdicts: Sequence[Verdict]) -> Drawing:
    boxes = pictures.ocr_boxes(picture, card.answer)
    lines = pictures.text_lines(card.answer, boxes)
    marks = [
        Mark(box, verdict)
        for verdict in verdicts
        if (box := _printed(card, picture, verdict) or _found(card, lines, verdict))
    ]
    return Drawing(picture, marks, "".join(f"M{x} {y}h{w}v{h}h{-w}z" for x, y, w, h in boxes))


def _found(card: Card, lines: Sequence[tuple[str, Box]], verdict: Verdict) -> Box | None:
    values = (card.case.spelled.get(verdict.field), verdict.expected, verdict.got)
    return pictures.found_box(lines, values) if verdict.rows is None else None


def _printed(card: Card, picture: Picture, verdict: Verdict) -> Box | None:
    if verdict.rows is None:
        return pictures.printed_box(picture, card.document, verdict.field)
    cells = [role for role in card.document.printed if role.startswith(f"{verdict.field}.")]
    boxes = [box for role in cells if (box := pictures.printed_box(picture, card.document, role))]
    return pictures.union(boxes) if boxes else None
