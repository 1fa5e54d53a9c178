"""A page's identifiers and parties."""

import re

from tallyproof.extractors.finder.page import Page
from tallyproof.locales import simplify

_IDENTIFIER = re.compile(r"(?=[\w/.-]*\d)[^\W_](?:[\w/.-]*[^\W_])?", re.ASCII)
_SPACED_JOINT = re.compile(r" ?([/-]) ?")
_LEGAL_FORM = re.compile(
    r"\w.*\b(?:gmbh|ag|kg|ltd|limited|llc|inc|plc|bhd|b\.v|s\.?a\.?r\.?l|s\.a|s\.l|s\.r\.l)\b\.?",
    re.IGNORECASE,
)
_LEADERS = " .:#–~|_"  # also what OCR makes of a rule or a table's border
_LETTERHEAD_LINES = 6


def identifier(page: Page, *keys: str) -> str | None:
    for text in page.around(*keys):
        found = _IDENTIFIER.match(_SPACED_JOINT.sub(r"\1", simplify(text)).lstrip(_LEADERS))
        if found:
            return found[0]
    return None


def party(page: Page, key: str) -> str | None:
    """The name under or after a party's caption."""
    for mention in page.find(key):
        if mention.caption.alone:
            inline = page.lines[mention.line][mention.cell].text[mention.caption.end :]
            for text in (inline, *page.below(mention), *page.beside(mention)):
                if _is_name(text):
                    return text.strip(" :")
    return None


def letterhead(page: Page) -> str | None:
    """The name at the top: one with a legal form if there is one, and never the buyer's."""
    buyer = party(page, "buyer")
    names = [
        cell.text
        for line in page.lines[:_LETTERHEAD_LINES]
        for cell in line
        if _is_name(cell.text) and cell.text != buyer and not page.is_caption(cell.text)
    ]
    firms = [found[0] for name in names if (found := _LEGAL_FORM.match(name))]
    return next(iter(firms or names), None)


def _is_name(text: str) -> bool:
    letters, digits = sum(map(str.isalpha, text)), sum(map(str.isdigit, text))
    return letters > max(2, digits) and not text.endswith(":")
