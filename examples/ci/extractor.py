"""The code under test: it reads the total from a PDF's text layer."""

import re
from decimal import Decimal
from pathlib import Path

import pypdfium2

TOTAL = re.compile(r"^(?:Total amount|Gesamtbetrag)\s+(-?)€?([\d.,]+)[.,](\d\d)\b", re.M)


def extract(image_path: Path, field_list: list[str]) -> dict:
    with pypdfium2.PdfDocument(image_path) as pdf:
        text = "\n".join(page.get_textpage().get_text_bounded() for page in pdf)
    if not (found := TOTAL.search(text)):
        return {"total_amount": None}
    minus, units, cents = found.groups()
    amount = Decimal(f"{re.sub('[.,]', '', units)}.{cents}")
    return {"total_amount": -amount if minus else amount}
