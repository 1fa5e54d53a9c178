"""The two PP-OCR models in RapidOCR's wheel, run directly: find pieces of text, then read each.

RapidOCR's own pipeline pads every piece to one width and can download other models.
"""

import hashlib
import math
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tallyproof.corpus.effects import resized
from tallyproof.corpus.pages import Pixels, to_colour
from tallyproof.errors import UsageError, needs_extra
from tallyproof.ocr.boxes import upright_boxes
from tallyproof.ocr.engine import Cell, Engine, Line, Scan

Corners = NDArray[np.float32]  # top left, top right, bottom right, bottom left

_MODELS = ("PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx")
_PAGE_SIDE = 2400
_DETECTION_SIDE = 960
_LINE_HEIGHT = 48
_SQUEEZE = 1.0
_VPAD = 1.0
_HPAD = 1.0
# The models' own constants.
_TEXT_PIXEL, _TEXT_REGION, _UNCLIP, _MIN_CONFIDENCE = 0.3, 0.5, 1.6, 0.5


class RapidOcr(Engine):
    name = "rapidocr"

    def __init__(self) -> None:
        # ONNX Runtime's official builds report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        cv2.setNumThreads(1)
        with needs_extra("ocr", "The ocr engine"):
            import onnxruntime
            import rapidocr

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self.version = version("rapidocr")
        files = [Path(rapidocr.__file__).parent / "models" / name for name in _MODELS]
        if not all(file.is_file() for file in files):
            raise UsageError(
                f"rapidocr {self.version} lacks the PP-OCRv6 models. "
                'Run: pip install "rapidocr==3.10.*"'
            )
        self._detector, self._recogniser = (
            onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"]) for file in files
        )
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._alphabet = ["", *characters.splitlines(), " "]
        self.digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        self.pipeline = {"models": list(_MODELS), "detection_side": _DETECTION_SIDE}

    def scan(self, image: Pixels) -> Scan:
        page = image
        while max(page.shape[:2]) > _PAGE_SIDE * 1.5:
            page = resized(page, 0.5)
        found = self._detect(page)
        read = [self._recognise(_strip(page, corners)) for corners in found]
        pieces = [(c, *r) for c, r in zip(found, read, strict=True)]
        pieces = [piece for piece in pieces if piece[1] and piece[2] >= _MIN_CONFIDENCE]
        if not pieces:
            return Scan([], [], [])
        regions, texts, confidences = zip(*pieces, strict=True)
        corners = np.array(regions)
        scale = np.divide(image.shape[1::-1], page.shape[1::-1])
        return Scan(_lines(corners, texts), upright_boxes(corners * scale, image), [*confidences])

    def _detect(self, page: Pixels) -> list[Corners]:
        size = np.array(page.shape[1::-1])
        grid = np.maximum(np.round(size * min(1, _DETECTION_SIDE / size.max()) / 32), 1) * 32
        small = cv2.resize(page, grid.astype(int).tolist(), interpolation=cv2.INTER_AREA)
        chances = self._detector.run(None, {"x": _tensor(small)})[0][0, 0]
        mask = cv2.dilate((chances > _TEXT_PIXEL).view(np.uint8), np.ones((2, 2), np.uint8))
        regions = []
        for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            centre, (width, height), angle = cv2.minAreaRect(contour)
            if min(width, height) < 2 or _mean_inside(chances, contour) < _TEXT_REGION:
                continue
            turns = round(angle / 90)
            if turns % 2:
                width, height = height, width
            margin = _UNCLIP * width * height / (width + height)
            angle = math.radians(angle - 90 * turns)
            along = np.array([math.cos(angle), math.sin(angle)]) * (width + margin * _HPAD) / 2
            down = np.array([-math.sin(angle), math.cos(angle)]) * (height + margin * _VPAD) / 2
            corners = np.array([-along - down, along - down, along + down, down - along]) + centre
            regions.append((corners * size / grid).astype(np.float32))
        return regions

    def _recognise(self, strip: Pixels) -> tuple[str, float]:
        chances = self._recogniser.run(None, {"x": _tensor(strip)})[0][0]
        best = chances.argmax(axis=1)
        (steps,) = np.nonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._alphabet[index] for index in best[steps]).strip()
        return text, min(1, float(chances[steps, best[steps]].mean())) if text else 0


def _tensor(image: Pixels) -> NDArray[Any]:
    return cv2.dnn.blobFromImage(to_colour(image), 1 / 127.5, mean=(127.5,) * 3)


def _mean_inside(chances: NDArray[Any], contour: NDArray[Any]) -> float:
    x, y, width, height = cv2.boundingRect(contour)
    inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [contour - (x, y)], 1)
    return float(cv2.mean(chances[y : y + height, x : x + width], inside)[0])


def _strip(page: Pixels, corners: Corners) -> Pixels:
    width, height = (max(1, round(math.dist(corners[0], corners[i]))) for i in (1, 3))
    flat = np.array([[0, 0], [width, 0], [width, height]], np.float32)
    matrix = cv2.getAffineTransform(corners[:3], flat)
    strip = cv2.warpAffine(
        page, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    length = _LINE_HEIGHT * width / height
    length = max(min(length, 48), length * _SQUEEZE, 16)
    return cv2.resize(strip, (round(length / 8) * 8, _LINE_HEIGHT))


def _lines(corners: NDArray[Any], texts: tuple[str, ...]) -> list[Line]:
    """Group pieces into lines along their median tilt, so that a turned page reads the same."""
    along = corners[:, 1] - corners[:, 0]
    lengths = np.hypot(*along.T)
    long_ones = along[lengths >= np.median(lengths)]
    tilt = np.median(np.arctan2(long_ones[:, 1], long_ones[:, 0]))
    level = corners @ np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
    middles = level[:, :, 1].mean(axis=1)
    heights = np.hypot(*(corners[:, 3] - corners[:, 0]).T)
    groups: list[list[int]] = []
    for piece in np.argsort(middles, kind="stable"):
        line = groups[-1] if groups else []
        if (
            line
            and middles[piece] - middles[line].mean()
            < min(heights[piece], heights[line].mean()) / 2
        ):
            line.append(piece)
        else:
            groups.append([piece])
    lefts, rights = level[:, :, 0].min(axis=1).tolist(), level[:, :, 0].max(axis=1).tolist()
    return [
        [Cell(texts[i], lefts[i], rights[i]) for i in sorted(group, key=lefts.__getitem__)]
        for group in groups
    ]
