"""The pages that a report would like to show, the most needed first."""

from collections.abc import Iterable

from tallyproof.model.runs import JudgedRun
from tallyproof.reports.faults import Faults
from tallyproof.reports.html.disputes import Disputes
from tallyproof.reports.html.gallery import Card, Cards, case_rows, examples


def cards_to_picture(run: JudgedRun) -> list[Card]:
    """One card for each view."""
    cards, faults = Cards(run), Faults(run)
    shown = [card for row in case_rows(run, cards, faults) for card in row.cards]
    return _one_for_each_view([*examples(faults, cards), *sorted(shown, key=_need)])


def cards_of_disputes(disputes: Disputes) -> list[Card]:
    return _one_for_each_view(dispute.card for dispute in disputes.shown)


def cards_of_findings(run: JudgedRun) -> list[Card]:
    """Those that the first screen shows."""
    return _one_for_each_view(examples(Faults(run), Cards(run)))


def _one_for_each_view(cards: Iterable[Card]) -> list[Card]:
    return list({card.view: card for card in cards if card.document.page_count}.values())


def _need(card: Card) -> tuple[bool, bool]:
    return not card.gates, not card.failing
