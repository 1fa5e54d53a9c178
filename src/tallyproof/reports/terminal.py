"""The reports on a terminal: the status first, and a bounded length at any size."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from tallyproof.model.runs import ComparisonRecord, JudgedRun
from tallyproof.phrases import listed
from tallyproof.reports import outline, wording
from tallyproof.reports.audience import owner
from tallyproof.reports.blocks import Item, Line, Paragraph, Section, Span, Table, Tone, spans
from tallyproof.reports.fitting import Offer, fit
from tallyproof.reports.sections import status
from tallyproof.reports.subjects import ComparisonSubject, RunSubject

S = TypeVar("S")

_ROWS = 24
_BRIEF_ROWS = 8
_MORE = "More with --verbose: {}."
_INDENT = 2
_GAP = 2
_LABEL_WIDTH = 36
_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "good": "bold green",
    "bad": "bold red",
    "warn": "yellow",
    "faint": "dim",
    "value": "cyan",
}


def print_run(
    run: JudgedRun, console: Console, written: Sequence[Path], lines: int | None = None
) -> None:
    """With `lines`, in brief and in no more than these."""
    audience = owner(_ROWS) if lines is None else owner(_BRIEF_ROWS)._replace(brief=True)
    head = status_line(run.result.status, status.run_title(run.result))
    offered = _offers(outline.RUN, RunSubject(run, audience), run.result.exit_code)
    print_report(head, offered, written, console, lines)


def print_comparison(
    comparison: ComparisonRecord,
    console: Console,
    written: Sequence[Path],
    runs: Sequence[JudgedRun] = (),
    lines: int | None = None,
) -> None:
    """With `runs`, the user's own documents go by their ids rather than by hashes."""
    head = status_line(wording.comparison_status(comparison), wording.comparison_scope(comparison))
    subject = ComparisonSubject(comparison, runs, _ROWS if lines is None else _BRIEF_ROWS)
    offered = _offers(outline.COMPARISON, subject, comparison.exit_code)
    print_report(head, offered, written, console, lines)


def _offers(parts: Sequence[outline.Part[S]], subject: S, exit_code: int) -> list[Offer]:
    urgent = {"asked for", "always", "always" if exit_code else "unless failing"}
    return [
        Offer(section, part.urgent in urgent, part.urgent == "asked for")
        for part in parts
        if "terminal" in part.formats
        for section in part.sections(subject)
    ]


def print_report(
    head: Line,
    offered: Sequence[Offer],
    written: Sequence[Path],
    console: Console,
    lines: int | None,
) -> None:
    sections, files = [offer.section for offer in offered], written_files(written)
    left_out: list[str] = []
    if lines is not None:
        room = lines - _rows_of(_text(head), console) - _height(files, console)
        sections, left_out = fit(offered, room, lambda section: _height(section, console))
    _print_line(head, 0, console)
    print_sections(sections, console)
    if left_out and (sections or written):
        console.print()
        names = wording.clipped(listed(left_out, 4), max(console.width - len(_MORE), 20))
        _print_line(Span(_MORE.format(names), "faint"), 0, console)
    print_sections([files], console)


def _height(section: Section, console: Console) -> int:
    """In rows of the screen, on which a long line wraps."""
    with console.capture() as captured:
        print_sections([section], console)
    lines = captured.get().splitlines()
    return sum(_rows_of(Text.from_ansi(line), console) for line in lines)


def _rows_of(line: Text, console: Console) -> int:
    return max(math.ceil(line.cell_len / console.width), 1)


def status_line(word: str, title: str) -> Line:
    return [Span(word, wording.STATUS_TONES[word]), f"  {title}"]


def print_status(word: str, title: str, console: Console) -> None:
    _print_line(status_line(word, title), 0, console)


def from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def written_files(paths: Sequence[Path]) -> Section:
    short = map(from_here, paths)
    # Copies, which the user named, mostly lie in the working folder: those share a line.
    groups = (list(own) for _, own in groupby(short, lambda path: path.parent.parts and path))
    return Section("Written", [Paragraph("  ".join(map(str, group))) for group in groups])


def print_sections(sections: Sequence[Section], console: Console) -> None:
    for section in sections:
        if section.blocks:
            console.print()
            _print_line(Span(section.title, "strong"), 0, console)
        for block in section.blocks:
            if isinstance(block, Table):
                _print_table(block, console)
                continue
            _print_line(block.line, _INDENT, console)
            for detail in block.details if isinstance(block, Item) else ():
                _print_line(detail, 2 * _INDENT, console)


def _text(line: Line) -> Text:
    return Text.assemble(*((span.text, _STYLES[span.tone]) for span in spans(line)))


def _print_line(line: Line, indent: int, console: Console) -> None:
    # Left to the terminal to wrap, so that a path can be copied and a log can be searched.
    console.print(Text(" " * indent) + _text(line), soft_wrap=True)


def _print_table(table: Table, console: Console) -> None:
    head = [_text(Span(name, "faint")) for name in table.head]
    rows = [[_text(cell) for cell in row] for row in table.rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(head, *rows, strict=True)]
    widths[0] = min(widths[0], _LABEL_WIDTH)
    for number, band in enumerate(_bands(widths, console.width - _INDENT)):
        grid = Grid(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="")
        grid.add_column(head[0], overflow="fold", max_width=_LABEL_WIDTH)
        for index in band:
            grid.add_column(
                head[index], justify="right" if table.figures else "left", overflow="fold"
            )
        for row in rows:
            grid.add_row(row[0], *(row[index] for index in band))
        console.print(Padding(grid, (1 if number else 0, 0, 0, _INDENT), expand=False))


def _bands(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Runs of columns that fit beside the first: a wide table continues below itself."""
    band: list[int] = []
    for index in range(1, len(widths)):
        if band and sum(widths[i] + _GAP for i in (0, *band)) + widths[index] > room:
            yield band
            band = []
        band.append(index)
    yield band
