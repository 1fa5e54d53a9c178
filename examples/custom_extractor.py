"""An extractor that reads three amounts from a PDF's text layer, with the whole contract.

    tallyproof generate pdfs --format pdf --locales EN,DE
    tallyproof run pdfs --extractor python:custom_extractor.py:TextLayerExtractor \
        --fields net_amount,tax_amount,total_amount

It knows the German captions but reads every number the English way, so the run passes EN, fails DE
and names the cause. Replace the body of `extract` with a call to your own pipeline.
"""

import re
from decimal import Decimal
from pathlib import Path

import pypdfium2

CAPTIONS = {
    "net_amount": "Net amount|Nettobetrag",
    "tax_amount": "Total VAT|Umsatzsteuer",
    "total_amount": "Total amount|Gesamtbetrag",
}


class TextLayerExtractor:
    def describe(self) -> dict:
        """Optional. It is recorded with the run, and must not change during one."""
        return {"name": "text-layer", "deterministic": True, "settings": {"captions": CAPTIONS}}

    def prepare(self, schema: dict) -> None:
        """Optional. It is called before the first document, so it can refuse a run early."""
        if unknown := schema.keys() - CAPTIONS.keys():
            raise ValueError(
                f"cannot read {', '.join(sorted(unknown))}; leave them out of --fields"
            )

    def extract(self, image_path: Path, field_list: list[str]) -> dict:
        with pypdfium2.PdfDocument(image_path) as pdf:
            text = "\n".join(page.get_textpage().get_text_bounded() for page in pdf)
        return {name: find_amount(text, CAPTIONS[name]) for name in field_list}


def find_amount(text: str, captions: str) -> dict | None:
    """The last number on the last line that starts with a caption. None means "not on the page"."""
    lines = re.findall(rf"^(?:{captions})\b.*?(-?€?[\d.,]+)[^\d\n]*$", text.replace("\r", ""), re.M)
    if not lines:
        return None
    digits = re.match(r"-?\d*\.?\d+", lines[-1].replace("€", "").replace(",", ""))
    return {"value": digits and Decimal(digits[0]), "confidence": 1 / len(lines)}
