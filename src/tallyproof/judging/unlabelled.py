"""What answers say of fields that have no label."""

from collections.abc import Iterable, Sequence

from tallyproof.judging.label_queue import answer_of, has_field
from tallyproof.model.answers import CLEAN, Answer
from tallyproof.model.corpus import Corpus, Field
from tallyproof.model.settings import Settings
from tallyproof.model.verdicts import Unlabelled
from tallyproof.model.wrapper import flat_fields, unwrap
from tallyproof.schema.names import usual_fields
from tallyproof.schema.schema import Schema
from tallyproof.scoring.parsed import Parsed
from tallyproof.scoring.scores import Scores, parse_answers


def answered_fields(
    asked: tuple[Field, ...], settings: Settings, corpus: Corpus, answers: Iterable[Answer]
) -> tuple[Field, ...]:
    """With no labels to name them, the sums, dates and lists that were given count too."""
    if are_named(settings, corpus):
        return asked
    given = (name for answer in answers for name in answer.field_names)
    return Schema(asked).with_given(given, settings.field).fields


def are_named(settings: Settings, corpus: Corpus) -> bool:
    """Whether the labels or --fields say which fields there are."""
    return bool(corpus.fields or settings.fields)


def further_fields(
    fields: tuple[Field, ...], names: Iterable[str], settings: Settings
) -> tuple[Field, ...]:
    known = Schema(fields)
    return usual_fields(sorted({name for name in names if name not in known}), settings.field)


def has_a_value(parsed: Parsed, field: Field) -> bool:
    if not has_field(parsed, field):
        return False
    if field.has_rows:
        return bool(parsed.rows[field.name])
    return parsed.values[field.name].key is not None


def unlabelled(scores: Scores, settings: Settings) -> tuple[Unlabelled, ...]:
    """Of a document's clean repeats, the least sure. A field that is never given is left out."""
    corpus, fields = scores.corpus, scores.fields
    # What a twin leaves unscored could not be placed on its page, so nobody is to label it.
    if corpus.generated or corpus.has_twins:
        return ()
    labelled = {case.id: case.expected for case in corpus.cases}
    read = [
        (one.answer, one.parsed)
        for call, one in scores.answers.items()
        if call.condition == CLEAN and not one.answer.error
    ]
    answers = [answer for answer, _ in read]
    if not are_named(settings, corpus) and (
        more := further_fields(fields, _with_confidences(answers), settings)
    ):
        fields += more
        read = [
            (one.answer, one.parsed) for one in parse_answers(corpus, fields, answers, settings)
        ]
    given = [field for field in fields if any(has_a_value(parsed, field) for _, parsed in read)]
    found: dict[tuple[str, str, str], Unlabelled] = {}
    for answer, parsed in read:
        call = answer.call
        for field in given:
            if field.name not in labelled[call.case]:
                got = answer_of(parsed, field) if has_a_value(parsed, field) else None
                confidence = parsed.confidences.get(field.name)
                one = Unlabelled(call.case, call.locale, call.repeat, field.name, got, confidence)
                key = (call.case, call.locale, field.name)
                found[key] = min(found.get(key, one), one, key=lambda own: own.sureness)
    return tuple(found.values())


def _with_confidences(answers: Sequence[Answer]) -> set[str]:
    """Whatever has a confidence was read from the page, unlike a request's id."""
    return {
        name
        for answer in answers
        for name, raw in flat_fields(answer.fields).items()
        if unwrap(raw)[1] is not None
    }
