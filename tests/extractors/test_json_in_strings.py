"""One answer gets one verdict, however it is wrapped and whichever kind of extractor gives it."""

import json
import sys
from pathlib import Path

import pytest

from tallyproof import Project, score
from tests.extractors.loopback import ask, wrapped
from tests.folders import own_corpus

LABELS = {"merchant": "Aldi", "total": 7.5}
PLAIN = '{"merchant": "Aldi", "total": 75.0}'
FENCED = f"Here it is:\n```JSON\n{PLAIN}\n```\n"
OUTCOMES = {"merchant": "correct", "total": "wrong"}


def outcomes(extractor):
    run = Project(reports=False).run(own_corpus({"a": LABELS}), extractor)
    return {verdict.field: verdict.outcome for verdict in run.result.verdicts}


def of_a_body(body, server):
    Path("answers").mkdir()
    Path("answers/a.json").write_text(body)
    Path("say.py").write_text(f"print({body!r})")
    server.routes["/ocr"] = [body.encode()]
    specs = ("saved:answers", f"command:'{sys.executable}' say.py {{file}}", f"{server.url}/ocr")
    return [outcomes(spec) for spec in specs]


@pytest.mark.parametrize(
    "answer", [PLAIN, FENCED, {"response": PLAIN}, {"data": [{"output": FENCED}], "status": "ok"}]
)
def test_a_string_of_json_is_opened_by_every_kind(answer, server):
    Path("keyed.json").write_text(json.dumps({"a.png": answer}))
    assert of_a_body(json.dumps(answer), server) == [OUTCOMES] * 3
    assert outcomes(lambda path, fields: answer) == outcomes("saved:keyed.json") == OUTCOMES
    assert {one["field"]: one["outcome"] for one in score(LABELS, answer)} == OUTCOMES


def test_a_body_may_stand_in_a_code_fence(server):
    assert of_a_body(FENCED, server) == [OUTCOMES] * 3


def test_a_mapping_s_root_may_be_such_a_string():
    reply = {"choices": [{"message": {"content": FENCED}}]}
    mapping = {"root": "choices[0].message.content", "fields": {"paid": "total"}}
    assert ask(wrapped(lambda path, fields: reply, map=mapping), fields=["paid"]).fields == {
        "paid": 75
    }


@pytest.mark.parametrize("reply", [PLAIN[:-5], "Sorry, no.", json.dumps({"error": "overloaded"})])
def test_a_string_that_holds_no_answer_fails_its_call(reply):
    assert ask(wrapped(lambda path, fields: reply)).error


def test_an_asked_field_stays_a_string_and_a_value_may_hold_a_fence():
    reply = {"content": PLAIN, "remark": "```x```"}
    for given in (reply, json.dumps(reply)):
        assert ask(wrapped(lambda path, fields, r=given: r), fields=list(reply)).fields == reply
