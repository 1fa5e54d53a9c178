"""The table of causes. A rule says whether its cause fits; a string says so with a note."""

from collections.abc import Callable
from typing import Generic, Literal, NamedTuple, TypeVar

from tallyproof.model.verdicts import CALL_FAILED

Subject = TypeVar("Subject")
Fit = bool | str
# The causes that fit, the likeliest first, each with its note or "".
Fits = dict[str, str]

UNEXPLAINED = "unexplained"


class Cause(NamedTuple):
    name: str
    meaning: str
    # Where the same cause on another field, or another type of field, is likely another bug.
    apart: Literal["field", "type"] | None = None
    vague: bool = False  # it names a symptom, so a finding prefers any other cause


CAUSES = {UNEXPLAINED: Cause(UNEXPLAINED, "no known fault gives this value", "type", vague=True)}
CAUSES["other_unit"] = Cause("other_unit", "the value has another unit or time of day", "field")
CAUSES[CALL_FAILED] = Cause(CALL_FAILED, "the extractor gave no answer for the document")


class Stage(Generic[Subject]):
    """Rules that are tried together, so that ties are all listed."""

    def __init__(self) -> None:
        self._rules: dict[str, Callable[[Subject], Fit]] = {}

    def cause(
        self,
        name: str,
        meaning: str,
        *,
        apart: Literal["field", "type"] | None = None,
        vague: bool = False,
    ) -> Callable[[Callable[[Subject], Fit]], Callable[[Subject], Fit]]:
        CAUSES[name] = Cause(name, meaning, apart, vague)
        return self.sign_of(name)

    def sign_of(self, name: str) -> Callable[[Callable[[Subject], Fit]], Callable[[Subject], Fit]]:
        """A further rule for a cause that another stage declares."""

        def add(rule: Callable[[Subject], Fit]) -> Callable[[Subject], Fit]:
            self._rules[name] = rule
            return rule

        return add

    def __call__(self, subject: Subject) -> Fits:
        fits = {}
        for name, rule in self._rules.items():
            if fit := rule(subject):
                fits[name] = "" if fit is True else fit
        return fits
