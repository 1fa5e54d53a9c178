import pytest

from benchmarks import planted_bugs
from tallyproof import evaluate_corpus, generate_corpus

# Between them, these locales print something that each of the other bugs gets wrong.
LOCALES = "EN,en-US,de-CH,en-IN,sv-SE,ja-JP,ar-KW,fr-FR,en-GB,th-TH"


@pytest.fixture(scope="module")
def default(fixtures):
    return fixtures, planted_bugs.pages_of(fixtures)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide") / "corpus"
    corpus = generate_corpus(folder, seed=7, locales=LOCALES, traps="all").parent
    return corpus, planted_bugs.pages_of(corpus)


def test_the_perfect_extractor_passes(default, wide):
    for corpus, pages in (default, wide):
        assert evaluate_corpus(corpus, planted_bugs.extractor(pages, None))["passed"] is True


@pytest.mark.parametrize("name", planted_bugs.BUGS)
def test_a_planted_bug_is_caught_and_named(name, default, wide):
    bug = planted_bugs.BUGS[name]
    caught, named, findings = planted_bugs.trial(*(default if bug.core else wide), bug)
    assert caught
    assert named, findings
