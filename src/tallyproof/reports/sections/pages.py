"""What came of reading a user's own pages, beside the causes."""

from tallyproof.model.result import PagesRead
from tallyproof.model.settings import PAGES_READ, SCANS_READ
from tallyproof.reports import wording
from tallyproof.reports.audience import Audience
from tallyproof.reports.blocks import Block, Item, Line, Section, Span, Table, note


def unread(pages: PagesRead | None, limit: int | None) -> list[Block]:
    if pages is None:
        return []
    usual = f"pass --max-pages-read for more than {SCANS_READ} scanned pages or {PAGES_READ} in all"
    way_out = usual if limit is None else f"raise --max-pages-read from {limit}"
    reasons = {
        "scans need the [ocr] extra": pages.needing_ocr,
        way_out: pages.over_limit,
    }
    return [
        Item([Span("pages not read", "warn"), f": {wording.counted(count, 'document')}; {reason}"])
        for reason, count in reasons.items()
        if count
    ]


def off_page(pages: PagesRead | None, audience: Audience) -> Section:
    values = pages.off_page if pages and audience.sees_values else ()
    rows: list[list[Line]] = [
        [wording.value(one.case), wording.clipped(one.field), wording.value(one.value)]
        for one in values[: audience.rows]
    ]
    table = Table(("document", "field", "got"), rows, figures=False)
    rest = [note("There are more: result.json has them all.")] if len(values) > len(rows) else []
    return Section("Not on the page", [table, *rest] if rows else [])
