"""After changing a record, run `python -m tests.workflows.test_result_schema` to renew it."""

import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

import tallyproof
from tallyproof.model.result import Result
from tests.oracle import oracle


def schema_of_the_records():
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Result)


def test_the_packaged_schema_is_that_of_the_records():
    assert tallyproof.load_result_schema() == json.loads(json.dumps(schema_of_the_records()))


def test_a_result_fits_the_schema_with_added_keys_but_not_with_missing_ones(fixtures):
    extractor = oracle(fixtures, lambda answer, case, document: answer.update(tax_amount=1))
    result = tallyproof.evaluate_corpus(fixtures, extractor, fields="all")
    jsonschema.validate(result | {"added": 1}, tallyproof.load_result_schema())
    del result["gates"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(result, tallyproof.load_result_schema())


if __name__ == "__main__":
    target = Path(tallyproof.__file__).parent / "schemas/result.v1.json"
    target.write_text(json.dumps(schema_of_the_records(), indent=1) + "\n")
