"""The documents on which compared runs disagree, with each run's answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallyproof.model.runs import JudgedRun
from tallyproof.model.verdicts import RowPair, Verdict
from tallyproof.reports.html.gallery import Card, Cards, Spot

_MAX_DISPUTES = 90
INVENTED = -1

Repeats = list[Verdict]  # of one field of one document, in one run
Judged = dict[tuple[Spot, str], Repeats]


class Value(NamedTuple):
    """A header field; or of a list, a labelled row (from 1), one of its cells, or INVENTED rows."""

    row: int = 0
    column: str = ""


class Disputed(NamedTuple):
    """A value that one run gets right more often than another."""

    value: Value
    runs: Sequence[Repeats]  # empty for a run that did not score it
    broke: bool  # a later run is right less often than the first


class Dispute(NamedTuple):
    card: Card
    values: Sequence[Disputed]

    @property
    def broke(self) -> bool:
        return any(one.broke for one in self.values)

    @property
    def latest(self) -> list[Verdict]:
        """For each field, a later run's verdict: its worst where the field broke, else its best."""
        found: dict[str, Verdict] = {}
        for one in sorted(self.values, key=lambda one: one.broke):
            later = [verdict for repeats in one.runs[1:] for verdict in repeats]
            found[later[0].field] = (max if one.broke else min)(later, key=lambda v: not v.correct)
        return list(found.values())


class Disputes(NamedTuple):
    shown: Sequence[Dispute] = ()  # those that broke come before those that were fixed
    out_of: int = 0


NO_DISPUTES = Disputes()


def disputes(runs: Sequence[JudgedRun]) -> Disputes:
    shown, count = _shown_spots(runs)
    if not shown:
        return NO_DISPUTES
    ids = {public: case for case, public in runs[0].corpus.public_names().items()}
    cards = Cards(runs[0], {ids.get(spot[0], spot[0]) for spot in shown})
    found = [
        Dispute(card, values)
        for (public, locale, condition), values in shown.items()
        for card in cards.distinct((ids.get(public, public), locale, condition))[:1]
    ]
    return Disputes(found, count)


def _shown_spots(runs: Sequence[JudgedRun]) -> tuple[dict[Spot, list[Disputed]], int]:
    """Where the first disputes are, by public name, and what they are about; and their number."""
    if len(runs) < 2:
        return {}, 0
    names = [run.corpus.public_names() for run in runs]
    failing = {
        (own.get(v.case, v.case), v.field)
        for run, own in zip(runs, names, strict=True)
        for v in run.result.verdicts
        if v.outcome != "correct"
    }
    judged = [_judged(run, own, failing) for run, own in zip(runs, names, strict=True)]
    found: dict[Spot, list[Disputed]] = defaultdict(list)
    for key, repeats in judged[0].items():
        # Answers to different labels are not compared.
        others = [[v for v in own.get(key, ()) if _same_label(v, repeats[0])] for own in judged[1:]]
        for one in _disputed([repeats, *others]):
            found[key[0]].append(one)
    first = sorted(found, key=lambda spot: not any(one.broke for one in found[spot]))
    return {spot: found[spot] for spot in first[:_MAX_DISPUTES]}, len(found)


def _judged(run: JudgedRun, names: Mapping[str, str], among: Collection[tuple[str, str]]) -> Judged:
    """By public name, since case ids may differ between runs."""
    found: Judged = defaultdict(list)
    public = {name for name, _ in among}
    cases = {case for case, name in names.items() if name in public}
    for v in [v for v in run.result.verdicts if v.case in cases]:
        if (name := names[v.case], v.field) in among:
            found[(name, v.locale, v.condition), v.field].append(v)
    return found


def _same_label(one: Verdict, other: Verdict) -> bool:
    labels = ([pair.expected for pair in v.rows or () if pair.expected] for v in (one, other))
    return one.expected == other.expected and next(labels) == next(labels)


def _disputed(runs: Sequence[Repeats]) -> list[Disputed]:
    faults = [
        {value: count / len(repeats) for value, count in _faults(repeats).items()}
        for repeats in runs
        if repeats
    ]
    found = []
    for value in sorted({value for own in faults for value in own}):
        before, *after = (own.get(value, 0) for own in faults)
        if any(share != before for share in after):
            found.append(Disputed(value, runs, max(after) > before))
    # A row that is lost or found is one dispute, and not also one for each of its cells.
    whole = {one.value.row for one in found if not one.value.column}
    return [one for one in found if not (one.value.column and one.value.row in whole)]


def _faults(repeats: Repeats) -> Counter[Value]:
    return Counter(value for verdict in repeats for value in wrong_values(verdict))


def wrong_values(verdict: Verdict) -> Iterator[Value]:
    if verdict.rows is None and not verdict.correct:
        yield Value()
    for number, pair in enumerate(labelled_rows(verdict), 1):
        if pair.got is None:
            yield Value(number)
        yield from (Value(number, name) for name in pair.expected or () if not pair.has_right(name))
    yield from (Value(INVENTED) for pair in verdict.rows or () if pair.outcome == "invented")


def labelled_rows(verdict: Verdict) -> list[RowPair]:
    """Which of two identical rows was matched is arbitrary, so the better match comes first."""
    pairs = [pair for pair in verdict.rows or () if pair.expected is not None]
    alike: dict[str, list[RowPair]] = defaultdict(list)
    for pair in sorted(pairs, key=lambda one: (one.got is not None, -len(one.wrong_cells))):
        alike[repr(pair.expected)].append(pair)
    return [alike[repr(pair.expected)].pop() for pair in pairs]
