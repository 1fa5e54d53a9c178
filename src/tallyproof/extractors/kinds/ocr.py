"""`ocr` and `tesseract`: a built-in OCR engine with the caption finder."""

import os
from pathlib import Path
from typing import Annotated, Any

from tallyproof.extractors.kind import Kind, register
from tallyproof.extractors.options import Options
from tallyproof.model.settings import Flag


class TesseractOptions(Options, frozen=True, kw_only=True):
    language: Annotated[
        str | None, Flag("run", "CODE", "Tesseract's language data, such as deu or eng+deu. [eng]")
    ] = None


def _build(options: Options, directory: Path) -> Any:
    # Each core has a worker of its own, so numpy's threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from tallyproof.extractors.finder.ocr import OcrExtractor

    language = options.language if isinstance(options, TesseractOptions) else None
    return OcrExtractor(options.spec, language)


register(Kind(forms=("ocr",), build=_build, process=True, jobs=None, keeps_words=True))
register(
    Kind(forms=("tesseract",), build=_build, options=TesseractOptions, process=True, jobs=None)
)
