"""Reproducibility, and what generating does to a folder."""

import subprocess
import sys
from pathlib import Path

import pytest

from tallyproof import TallyproofError, generate_corpus, load_corpus
from tests.synth.manifests import contents, documents, generated


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_the_same_seed_gives_the_same_bytes_whatever_the_jobs(format):
    generate_corpus("one", count=7, jobs=1, format=format)
    generate_corpus("three", count=7, jobs=3, format=format)
    assert contents("one") == contents("three")


def test_a_plain_script_gives_the_same_bytes_as_this_process():
    Path("script.py").write_text(
        "import tallyproof\ntallyproof.generate_corpus('theirs', count=4, traps='all')"
    )
    subprocess.run([sys.executable, "script.py"], check=True)
    generate_corpus("ours", count=4, traps="all")
    assert contents("theirs") == contents("ours")


def test_the_manifest_records_how_it_was_made():
    manifest = generated(count=1, seed=7, locales=["de_de", "EN"])
    assert (manifest["seed"], manifest["locales"]) == (7, ["de_de", "EN"])
    assert {"tallyproof", "typst", "pypdfium2"} <= manifest["renderer"].keys()
    assert str(Path.cwd()) not in Path("corpus/manifest.json").read_text("utf-8")


def test_generating_again_leaves_no_stale_page_and_keeps_the_users_files():
    generate_corpus("corpus", count=3)
    Path("corpus/DE/notes.txt").write_text("mine")
    generate_corpus("corpus", count=2, seed=1, locales="EN")
    generate_corpus("fresh", count=2, seed=1, locales="EN")
    assert contents("corpus") == contents("fresh") | {"DE/notes.txt": b"mine"}
    assert not Path("corpus/ES").exists()


def test_generating_again_restores_a_missing_page():
    _, document = documents(generated(count=1))[0]
    Path("corpus", document["path"]).unlink()
    generate_corpus("corpus", count=1)
    load_corpus("corpus")


def test_a_page_that_was_changed_is_neither_overwritten_nor_deleted():
    _, document = documents(generated(count=1))[0]
    page = Path("corpus", document["path"])
    page.write_bytes(b"my annotations")
    before = contents("corpus")
    with pytest.raises(TallyproofError, match=f"{page.name} was not written by generate"):
        generate_corpus("corpus", count=2)
    assert contents("corpus") == before
    generate_corpus("corpus", count=1, seed=1)
    assert page.read_bytes() == b"my annotations"


@pytest.mark.parametrize(
    "edit", [lambda _: '{"cases": []}', lambda text: text.replace('"seed": 42', '"seed": 4')]
)
def test_a_manifest_that_is_not_as_we_wrote_it_is_never_overwritten(edit):
    manifest = generate_corpus("corpus", count=1)
    manifest.write_text(edit(manifest.read_text("utf-8")), "utf-8")
    before = contents("corpus")
    with pytest.raises(TallyproofError, match="another folder"):
        generate_corpus("corpus", count=1)
    assert contents("corpus") == before


def test_an_interruption_leaves_the_earlier_corpus_whole():
    def interrupt(done, total):
        raise KeyboardInterrupt

    generate_corpus("corpus", count=1)
    before = contents("corpus")
    with pytest.raises(KeyboardInterrupt):
        generate_corpus("corpus", count=6, seed=1, progress=interrupt)
    assert contents("corpus") == before


def test_progress_counts_documents():
    seen = []
    generate_corpus("Rechnungen für Jörg/請求書", count=2, progress=lambda *step: seen.append(step))
    assert seen == [(3, 6), (6, 6)]


def test_a_file_in_place_of_the_folder_is_named():
    Path("corpus").write_text("mine")
    with pytest.raises(TallyproofError, match="cannot be written to corpus"):
        generate_corpus("corpus", count=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "--count"),
        ({"count": 10**9}, "--count"),
        ({"seed": "x"}, "--seed"),
        ({"jobs": 0}, "--jobs"),
        ({"kind": "letter"}, "invoice, receipt"),
        ({"format": "gif"}, "png, pdf"),
        ({"locales": ""}, "--locales is empty"),
        ({"locales": "EN,xx"}, 'no locale "xx"'),
        ({"locales": "absent.toml"}, "absent.toml cannot be read"),
        ({"traps": "credit"}, "credit-note"),
        ({"traps": "two-pages"}, "--format png"),
        ({"layouts": "till"}, "--kind invoice"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(options, message):
    with pytest.raises(TallyproofError, match=message):
        generate_corpus("corpus", **options)
    assert not Path("corpus").exists()


def test_a_missing_cjk_font_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "noto_cjk_sans_jp_regular", None)
    with pytest.raises(TallyproofError, match=r"\[cjk\]"):
        generate_corpus("corpus", count=1, locales="EN,ko-KR")
    assert generated(count=1)["cases"]
