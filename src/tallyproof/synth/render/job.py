"""Sheets as the data that layouts/main.typ reads."""

from collections.abc import Sequence

from tallyproof.model.codec import encode
from tallyproof.synth.render.marks import address
from tallyproof.synth.render.sheet import Sheet


def encode_job(sheets: Sequence[Sheet], layouts: Sequence[str], *, marked: bool) -> bytes:
    return encode([_data(number, sheet, layouts, marked) for number, sheet in enumerate(sheets)])


def _data(number: int, sheet: Sheet, layouts: Sequence[str], marked: bool) -> dict[str, object]:
    language, _, region = sheet.captions.tag.partition("-")
    code, texts = _as_code(number, sheet, marked)
    return {
        "layout": layouts.index(sheet.layout),
        "lang": language.lower() if _is_code(language, 2, 3) else "en",
        "region": region if _is_code(region, 2) else None,
        "code": code,
        "texts": texts,
    }


def _as_code(number: int, sheet: Sheet, marked: bool) -> tuple[str, dict[str, str]]:
    """The sheet's content as a Typst expression, and the texts that its variables stand for.

    Typst reads this several times as fast as it can walk the content and fill in the cells.
    No text is in the expression, so none can be taken for code.
    """
    texts: dict[str, str] = {}

    def variable(text: str) -> str:
        name = f"t{len(texts)}"
        texts[name] = text
        return name

    def written(part: object) -> str:
        if part is None:
            return "none"
        if isinstance(part, bool):
            return "true" if part else "false"
        if isinstance(part, int):
            cell = sheet.cells[part]
            words = variable(cell.typeset)
            once = f'link("{address(number, part)}",{words})' if marked else f"text({words})"
            return f"doubled({words},{once})" if cell.doubled else once
        if isinstance(part, dict):
            return f"({','.join([f'{key}:{written(each)}' for key, each in part.items()]) or ':'})"
        if isinstance(part, list):
            return f"({''.join([f'{written(each)},' for each in part])})"
        assert isinstance(part, str)
        return variable(part)

    return written(sheet.content), texts


def _is_code(text: str, *lengths: int) -> bool:
    return text.isascii() and text.isalpha() and len(text) in lengths
