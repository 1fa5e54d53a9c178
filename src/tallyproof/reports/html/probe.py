"""A probe's report.html: each finding's page beside its passing twin."""

from collections.abc import Sequence
from typing import NamedTuple

from tallyproof.model.answers import CLEAN, Call
from tallyproof.model.corpus import Corpus
from tallyproof.model.probes import ProbeResult, ProofPage, ProvenFinding
from tallyproof.reports import probe, wording
from tallyproof.reports.blocks import Span, spans
from tallyproof.reports.html.drawing import Drawing, cropped
from tallyproof.reports.html.gallery import Card
from tallyproof.reports.html.page import Masthead, page
from tallyproof.reports.html.pictures import Pictures
from tallyproof.reports.html.render import render_template
from tallyproof.reports.html.text import Spans
from tallyproof.reports.outline import Part, Rich
from tallyproof.reports.sections import misses


class Side(NamedTuple):
    """A page or its twin."""

    heading: str
    where: str
    passes: bool
    drawing: Drawing | None
    values: Sequence[tuple[str, Spans]]


class ProofView(NamedTuple):
    title: str
    facts: str
    meaning: str
    sides: Sequence[Side]
    repro: str


def cards_of(result: ProbeResult, corpus: Corpus) -> list[Card]:
    shown = (one for finding in result.findings for one in (finding.page, finding.twin) if one)
    return [_card(one, corpus) for one in {one.case: one for one in shown}.values()]


def probe_html(result: ProbeResult, corpus: Corpus, pictures: Pictures, started: str) -> str:
    def proofs(found: ProbeResult) -> list[ProofView]:
        return [_proof(finding, corpus, pictures) for finding in found.findings]

    name = result.extractor.name
    masthead = Masthead(
        status=Span(result.status, wording.STATUS_TONES[result.status]),
        name=name,
        title=f"Probe of {name}",
        reason=wording.sentence(probe.reason(result)),
        stamp=f"{wording.moment(started)} · seed {result.seed}",
    )
    outline: list[Part[ProbeResult]] = [
        Part("findings", rich=Rich("proofs.html", proofs), link="Findings"),
        Part("covered", probe.other_sections, link="Coverage", panel="whole"),
    ]
    whole = page(masthead, outline, result, "html", pictures.shown.values())
    return render_template("page.html", page=whole)


def _card(shown: ProofPage, corpus: Corpus) -> Card:
    case = next(case for case in corpus.cases if case.id == shown.case)
    call, verdicts = Call(case.id, shown.locale, CLEAN, 0), [shown.verdict] if shown.verdict else []
    return Card(case, case.documents[0], call, None, verdicts, ())


def _proof(finding: ProvenFinding, corpus: Corpus, pictures: Pictures) -> ProofView:
    sides = [_side(probe.failing(finding), finding.page, corpus, pictures)]
    if finding.twin:
        sides.append(_side(probe.passing(finding), finding.twin, corpus, pictures))
    facts, meaning = " · ".join(probe.facts(finding)), wording.sentence(probe.meaning(finding))
    return ProofView(wording.sentence(finding.title), facts, meaning, sides, finding.repro)


def _side(heading: str, shown: ProofPage, corpus: Corpus, pictures: Pictures) -> Side:
    values = [("printed", Span(wording.clipped(shown.printed), "value"))] if shown.printed else []
    if shown.verdict:
        values += zip(("expected", "got"), misses.contrasts(shown.verdict)[0], strict=True)
    elif shown.error:
        values.append(("got", wording.value(shown.error)))
    card = _card(shown, corpus)
    return Side(
        heading=wording.sentence(heading),
        where=", ".join([shown.locale, *([shown.verdict.field] if shown.verdict else [])]),
        passes=not shown.error and (shown.verdict is None or shown.verdict.correct),
        drawing=cropped(card, card.verdicts, pictures, corpus),
        values=[(caption, spans(value)) for caption, value in values],
    )
