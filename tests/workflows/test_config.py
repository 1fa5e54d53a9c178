from pathlib import Path

import pytest

from tallyproof import TallyproofError, evaluate_corpus
from tests.command_line import python_spec, tallyproof
from tests.folders import own_corpus, totals


def test_a_flag_wins_over_the_file_and_a_named_extractor_names_its_run():
    spec = python_spec("return {'total': 0}")
    toml = (
        f'extractor = "cheap"\n[gates]\nmin-field-accuracy = 1\n[extractors.cheap]\nspec = "{spec}"'
    )
    Path("tallyproof.toml").write_bytes(b"\xef\xbb\xbf" + toml.replace("\n", "\r\n").encode())
    corpus = own_corpus(totals(1))
    assert tallyproof("run", corpus).code == 1
    assert tallyproof("run", corpus, "--min-field-accuracy", "0").code == 0
    assert tallyproof("rescore", "cheap").code == 0


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("min_feild_accuracy = 1", "Did you mean min_field_accuracy?"),
        ("min_field_accuracy = 95", "min_field_accuracy: Expected float <= 1"),
        ("min_field_accuracy = 0,95", "not valid TOML"),
        ("min_field_accuracy = nan", "min_field_accuracy"),
        ("amount_tolerance = -1", "0 or more"),
        ("[field.total]\ntype = 'money'", "money"),
    ],
)
def test_a_setting_that_cannot_be_used_is_named(toml, said):
    Path("tallyproof.toml").write_text(toml)
    ran = tallyproof("run", own_corpus(totals(1)), "--extractor", "regex")
    assert (ran.code, len(ran.err.splitlines())) == (2, 1)
    assert "tallyproof.toml" in ran.err
    assert said in ran.err


def test_a_misspelt_keyword_or_field_is_refused():
    corpus = own_corpus(totals(1))
    with pytest.raises(TallyproofError, match="min_field_accuracy"):
        evaluate_corpus(corpus, lambda path, fields: {}, min_field_acuracy=1)
    with pytest.raises(TallyproofError, match="no totl"):
        evaluate_corpus(corpus, lambda path, fields: {}, fields="totl")


def test_an_empty_baseline_path_does_not_switch_the_baseline_off():
    ran = tallyproof("run", own_corpus(totals(1)), "--extractor", "regex", "--baseline", "")
    assert (ran.code, "--baseline: Expected a path" in ran.err) == (2, True)


@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--min-field-accuracy", 0.4), 0)])
def test_rescore_follows_an_edit_to_the_file_unless_the_run_had_the_flag(flags, code):
    spec = python_spec("return label | {'total': 1} if path.stem == 'receipt-0' else label")
    Path("tallyproof.toml").write_text("min-field-accuracy = 0.5")
    assert tallyproof("run", own_corpus(totals(2)), "--extractor", spec, *flags).code == 0
    Path("tallyproof.toml").write_text("min-field-accuracy = 0.9")
    assert tallyproof("rescore", "latest").code == code
