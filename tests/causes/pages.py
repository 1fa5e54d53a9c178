"""Small corpora with chosen printed strings, and failed verdicts on them."""

from pathlib import Path

from tallyproof.model.corpus import Case, Corpus, Document, Field, Printed
from tallyproof.model.verdicts import Verdict

FIELDS = (
    Field("number", "id"),
    Field("date", "date"),
    Field("net", "amount", "net"),
    Field("tax", "amount", "tax"),
    Field("total", "amount", "total"),
    Field("currency", "text", "currency"),
    Field("seller", "text"),
)


def document(locale, values, notations=()):
    """`values` is role -> (text, value), each on a line of its own, or (text, value, line)."""
    printed = {
        role: Printed(text, value, 1, (0, 30 * (rest[0] if rest else line), 90, 20), notations)
        for line, (role, (text, value, *rest)) in enumerate(values.items())
    }
    return Document(locale, f"{locale}.png", "", printed=printed)


def corpus(documents_by_case, currency="EUR", traps={}):  # noqa: B006
    cases = tuple(
        Case(
            id=case,
            currency=currency,
            traps=traps.get(case, ()),
            expected={role: printed.value for role, printed in documents[0].printed.items()},
            documents=tuple(documents),
        )
        for case, documents in documents_by_case.items()
    )
    return Corpus(root=Path(), cases=cases, fields=FIELDS, recipe={}, control="EN")


def verdicts(corpus, read, condition="clean"):
    """`read(printed, locale, role)` gives the canonical answer for each scored value."""
    found = []
    for (case, locale), (_, page) in corpus.documents().items():
        for role, printed in page.printed.items():
            if any(field.name == role for field in FIELDS):
                got = read(printed, locale, role)
                outcome = "correct" if got == printed.value else "wrong" if got else "missing"
                found.append(
                    Verdict(case, locale, condition, 0, role, printed.value, got, outcome, ())
                )
    return found
