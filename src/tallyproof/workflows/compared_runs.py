"""The runs that a comparison's reports are drawn from."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from tallyproof.errors import DataError, TallyproofError
from tallyproof.model.corpus import Case, Corpus, Document
from tallyproof.model.runs import JudgedRun
from tallyproof.reports.html.disputes import shown_spots
from tallyproof.runs.run import Run

# Past this, reading every label and document again would take longer than the comparison.
_MOST_REOPENED = 1000


def for_reports(runs: Sequence[Run]) -> list[JudgedRun]:
    if runs and all(map(_is_large, runs)):
        return _as_recorded(runs)
    judged = []
    for run in runs:
        with suppress(TallyproofError):  # without its documents, a run has no pictures to show
            judged.append(run.judged)
    return judged


def _is_large(run: Run) -> bool:
    record = run.record
    own = run.has_result and not run.result.provenance.generated
    # Agreement is drawn from the answers, where there are no verdicts to hold the values.
    labelled = own and bool(run.result.verdicts) and not run.result.unlabelled
    return labelled and record.root is not None and len(record.sources) > _MOST_REOPENED


def _as_recorded(runs: Sequence[Run]) -> list[JudgedRun]:
    """The verdicts hold the values. Only the first run's answers and pages are ever shown."""
    head, known = runs[0].record, _recorded_corpus(runs[0])
    judged = []
    for run in runs:
        own = run.record
        is_same = (own.sources, own.fields) == (head.sources, head.fields)
        corpus = known if is_same else _recorded_corpus(run)
        judged.append(
            JudgedRun(
                record=own, settings=run.settings, corpus=corpus, answers=(), result=run.result
            )
        )
    first = replace(judged[0], answers=tuple(runs[0].answers.values()))
    return [_with_page_counts(first, {spot[0] for spot in shown_spots(judged)[0]}), *judged[1:]]


def _recorded_corpus(run: Run) -> Corpus:
    """It has no labels, and its documents no pages yet."""
    record = run.record
    cases = tuple(
        Case(
            id=source.case,
            expected={},
            documents=(Document(source.locale, source.path or "", source.sha256, source.pages, 0),),
        )
        for source in record.sources
    )
    return Corpus(root=run.directory / str(record.root), cases=cases, fields=record.fields)


def _with_page_counts(run: JudgedRun, shown: set[str]) -> JudgedRun:
    """`shown` has the public names of the cases that may be pictured."""
    from tallyproof.imaging.decoding import count_pages  # loads the image libraries

    corpus, names = run.corpus, run.corpus.public_names()

    def counted(case: Case) -> Case:
        (document,) = case.documents
        with suppress(DataError, OSError):
            document = replace(document, page_count=count_pages(corpus.root / document.path))
        return replace(case, documents=(document,))

    cases = tuple(counted(case) if names[case.id] in shown else case for case in corpus.cases)
    return replace(run, corpus=replace(corpus, cases=cases))
