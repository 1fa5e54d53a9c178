"""What a run's report opens with: tiles and gates."""

from typing import NamedTuple

from tallyproof.model.answers import CLEAN
from tallyproof.model.result import Gate, Result, Tally
from tallyproof.phrases import listed
from tallyproof.reports import wording
from tallyproof.reports.blocks import Tone
from tallyproof.reports.sections import accuracy, status
from tallyproof.reports.subjects import RunSubject


class Tile(NamedTuple):
    figure: str
    caption: str
    share: float | None = None
    run: str | None = None  # whose figure it is, in a comparison
    tone: Tone | None = None


def tiles(subject: RunSubject) -> list[Tile]:
    result = subject.result
    metrics = result.metrics
    rows = wording.total(Tally(seen.matched, seen.expected) for seen in metrics.rows.values())
    tallies = {
        f"{accuracy.flawless_noun(result).lower()} need no correction": metrics.flawless,
        "fields are right": accuracy.overall(metrics),
        "known rows are matched": rows,
        "documents get the same answer every time": metrics.repeat_consistency,
        "unlabelled values are not on their page": result.pages and result.pages.not_on_page,
    }
    found = [Tile(wording.out_of(t), text, t.share) for text, t in tallies.items() if t and t.of]
    if CLEAN in metrics.cer:
        found.append(Tile(wording.cer(metrics.cer[CLEAN]), "character error rate on clean pages"))
    if misread := accuracy.money_misread(metrics):
        others = f", and {listed(misread[1:], 1)}" if misread[1:] else ""
        found.append(Tile(misread[0], f"of money is misread{others}"))
    if left := metrics.documents_left_out:
        figure = wording.out_of(Tally(left, result.provenance.documents))
        found.insert(
            0, Tile(figure, "documents have no answer, and are in no other figure", tone="warn")
        )
    return found


class GateView(NamedTuple):
    title: str
    detail: str
    state: str
    tone: Tone
    worst: str


def gates(subject: RunSubject) -> list[GateView]:
    return [_gate(gate, subject.result) for gate in status.failed_first(subject.result.gates)]


def _gate(gate: Gate, result: Result) -> GateView:
    state, tone = status.gate_state(gate, result)
    if gate.measured is not None:
        state += f": {wording.gate_standing(gate)}"
    return GateView(wording.gate_title(gate), gate.detail, state, tone, wording.gate_worst(gate))
