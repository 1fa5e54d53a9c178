"""What a section is drawn from: a run or a comparison, and who reads of it."""

from collections.abc import Sequence
from functools import cached_property

from tallyproof.model.runs import ComparisonRecord, JudgedRun
from tallyproof.reports.audience import Audience, change_reader
from tallyproof.reports.faults import Faults
from tallyproof.reports.html.disputes import NO_DISPUTES, Disputes
from tallyproof.reports.html.gallery import Cards
from tallyproof.reports.html.pictures import NO_PICTURES, Pictures
from tallyproof.reports.sections import changes


class RunSubject:
    """`table_rows` is for a format whose long tables scroll, and so may hold more than a list."""

    def __init__(
        self,
        run: JudgedRun,
        audience: Audience,
        pictures: Pictures = NO_PICTURES,
        table_rows: int | None = None,
    ) -> None:
        self.run, self.result, self.pictures = run, run.result, pictures
        self.audience = audience
        self.table_audience = audience._replace(rows=table_rows or audience.rows)

    @cached_property
    def faults(self) -> Faults:
        return Faults(self.run)

    @cached_property
    def cards(self) -> Cards:
        return Cards(self.run)

    @property
    def change_audience(self) -> Audience:
        return change_reader([self.run] if self.audience.sees_values else [], self.audience.rows)


class ComparisonSubject:
    """Without `runs`, the user's own documents go by hashes."""

    def __init__(
        self,
        comparison: ComparisonRecord,
        runs: Sequence[JudgedRun],
        rows: int,
        pictures: Pictures = NO_PICTURES,
        table_rows: int | None = None,
        disputes: Disputes = NO_DISPUTES,
    ) -> None:
        self.comparison, self.runs = comparison, runs
        self.disputes, self.pictures = disputes, pictures
        self.audience = change_reader(runs, rows)
        self.table_audience = self.audience._replace(rows=table_rows or rows)

    @property
    def named_runs(self) -> list[tuple[str, JudgedRun]]:
        return list(zip(changes.run_names(self.comparison, self.runs), self.runs, strict=True))
