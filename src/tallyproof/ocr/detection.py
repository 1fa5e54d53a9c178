"""Where the text is: the detection model's map of chances, turned into tilted rectangles."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tallyproof.corpus.effects import resized
from tallyproof.corpus.pages import Pixels, to_grey

Corners = NDArray[np.float32]  # top left, top right, bottom right, bottom left

# The model's time goes by area, and it needs letters no taller than this to find them.
LETTER_HEIGHT = 8
AREA = (320 * 480, 768 * 1024)
_STRIDE = 32
_PREVIEW_SIDE = 1280
_FAINTEST_EDGE = 16
# What the model was trained for: it marks a shrunken core of each piece of text.
_TEXT_PIXEL, _TEXT_REGION, _GROWTH = 0.3, 0.5, 1.6


def find_text(page: Pixels, model: Callable[[Pixels], NDArray[Any]]) -> list[Corners]:
    """The corners of each piece of text. `model` gives each pixel's chance of being text."""
    zoom = min(1, _PREVIEW_SIDE / max(page.shape[:2]))
    preview = resized(to_grey(page), zoom)
    start, end = (np.rint(corner / zoom).astype(int) for corner in _inked_part(preview))
    part = page[start[1] : end[1], start[0] : end[0]]
    if not part.size:
        return []
    size = np.array(part.shape[1::-1])
    least, most = np.sqrt(np.divide(AREA, size.prod()))
    scale = np.clip(zoom * LETTER_HEIGHT / _letter_height(preview), min(least, 1), most)
    grid = np.maximum(np.rint(size * scale / _STRIDE), 1).astype(int) * _STRIDE
    chances = model(cv2.resize(part, grid.tolist(), interpolation=cv2.INTER_AREA))
    return [(corners * size / grid + start).astype(np.float32) for corners in _regions(chances)]


def _inked_part(preview: Pixels) -> tuple[NDArray[Any], NDArray[Any]]:
    """The top left and bottom right of all that is not blank, with a margin."""
    edges = cv2.morphologyEx(preview, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    x, y, width, height = cv2.boundingRect((edges >= _FAINTEST_EDGE).view(np.uint8))
    margin = 16 if width else 0
    return np.array([x - margin, y - margin]).clip(0), np.array([x + width, y + height]) + margin


def _letter_height(preview: Pixels) -> float:
    ink = cv2.threshold(preview, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    heights = cv2.connectedComponentsWithStats(ink)[2][1:, cv2.CC_STAT_HEIGHT]
    letters = heights[heights >= 4]
    return float(np.median(letters)) if letters.size else LETTER_HEIGHT


def _regions(chances: NDArray[Any]) -> list[NDArray[Any]]:
    mask = cv2.dilate((chances > _TEXT_PIXEL).view(np.uint8), np.ones((2, 2), np.uint8))
    regions = []
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, (width, height), degrees = cv2.minAreaRect(contour)
        if min(width, height) < 2 or _mean_inside(chances, contour) < _TEXT_REGION:
            continue
        turns = round(degrees / 90)
        if turns % 2:
            width, height = height, width
        angle = math.radians(degrees - 90 * turns)
        margin = _GROWTH * width * height / (width + height)
        along = np.array([math.cos(angle), math.sin(angle)]) * (width + margin) / 2
        down = np.array([-math.sin(angle), math.cos(angle)]) * (height + margin) / 2
        regions.append(np.array([-along - down, along - down, along + down, down - along]) + centre)
    return regions


def _mean_inside(chances: NDArray[Any], contour: NDArray[Any]) -> float:
    x, y, width, height = cv2.boundingRect(contour)
    inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [contour - (x, y)], (1,))
    return float(cv2.mean(chances[y : y + height, x : x + width], inside)[0])
