import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
from PIL import Image

from tallyproof import IncompleteRunError, TallyproofError, evaluate_corpus
from tests.command_line import finish, python_spec, start, tallyproof, wait_until
from tests.folders import latest_run, own_corpus, read_json, totals

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

HANGS_ON_THE_THIRD = """
    with open("pids.txt", "a") as log:
        print(os.getpid(), file=log)
    if len(Path("pids.txt").read_text().split()) == 3:
        time.sleep(600)
    return label
"""


def pids():
    return [int(pid) for pid in Path("pids.txt").read_text().split()]


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("time.sleep(600)", "timeout"),
        ("os._exit(3)", "crashed"),
        ("sys.exit(0)", "raised SystemExit"),
        ("return {'total': 'x' * 100_000_000}", "reply too large"),
        ("return None", "invalid reply"),
    ],
)
def test_a_hang_or_a_crash_costs_one_document(fault, kind):
    spec = python_spec(f"if path.stem == 'receipt-1': {fault}\nreturn label")
    timeout = 1 if kind == "timeout" else 60
    ran = tallyproof(
        "run", own_corpus(totals(4)), "--extractor", spec, "--timeout", timeout, "--json"
    )
    assert (ran.code, len(ran.json["documents"])) == (2, 3)
    assert [(error["kind"], error["count"]) for error in ran.json["errors"]] == [(kind, 1)]


def test_what_an_extractor_prints_never_reaches_stdout():
    spec = python_spec("print('x' * 1_000_000); os.write(1, b'from C'); input(); return label")
    ran = finish(start("run", own_corpus(totals(2)), "--extractor", spec, "--json"))
    assert ran.json["errors"][0]["kind"] == "raised EOFError"
    assert "from C" in ran.err


@posix
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_stopped_run_keeps_its_answers_leaves_no_process_and_resumes(how):
    Path("out.json").write_text('{"passed": true}')
    spec = python_spec(HANGS_ON_THE_THIRD)
    process = start(
        *("run", own_corpus(totals(4)), "--extractor", spec, "--output", "out.json"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: Path("pids.txt").exists() and len(pids()) == 3)
    assert "still running" in tallyproof("resume", "latest").err
    process.send_signal(getattr(signal, how))
    stopped = finish(process)
    if how != "SIGKILL":
        assert (stopped.code, "tallyproof resume" in stopped.err) == (2, True)
    wait_until(lambda: not alive(pids()[-1]))
    assert read_json(latest_run() / "run.json")["finished"] is None
    assert not Path("out.json").exists()
    assert tallyproof("rescore", "latest").code == 2
    assert tallyproof("resume", sorted(latest_run().parent.iterdir())[0]).code == 0
    assert (len(pids()), read_json("out.json")["complete"]) == (5, True)


@posix
@pytest.mark.parametrize("kind", ["python", "command"])
def test_kill_9_leaves_neither_a_program_nor_a_prepared_page(kind):
    spec = python_spec("Path('pids.txt').write_text(str(os.getpid())); time.sleep(600)")
    if kind == "command":
        code = "from mine import *; extract(Path('x'), [])"
        spec = f'command:"{sys.executable}" -c "{code}" {{file}}'
    temporary = Path("temporary").absolute()
    temporary.mkdir()
    process = start(
        *("run", own_corpus(totals(1)), "--extractor", spec, "--max-side", 100),
        env=os.environ | {"TMPDIR": str(temporary)},
    )
    wait_until(lambda: Path("pids.txt").exists() and pids())
    assert list(temporary.rglob("*.png"))
    process.kill()
    wait_until(lambda: not alive(*pids()) and not list(temporary.iterdir()))
    finish(process)


def test_a_finished_run_leaves_its_caller_no_child_process():
    before = set(psutil.Process().children())
    evaluate_corpus(own_corpus(totals(1)), python_spec("return label"))
    assert set(psutil.Process().children()) <= before


def test_a_script_that_is_edited_during_the_run_makes_it_incomplete():
    Path("mine.py").write_text("open(__file__, 'a').write('#'); print('{}')")
    with pytest.raises(IncompleteRunError, match="code changed"):
        evaluate_corpus(own_corpus(totals(1)), f'command:"{sys.executable}" mine.py {{file}}')


@posix
def test_a_full_disk_is_named_and_costs_no_saved_answer():
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    spec = python_spec("return label | {'note': 'x' * 3000}")
    ran = finish(start("run", own_corpus(totals(4)), "--extractor", spec, preexec_fn=small_disk))
    assert (ran.code, len(ran.err.splitlines()), "answers.jsonl" in ran.err) == (2, 1, True)
    assert (latest_run() / "answers.jsonl").read_bytes().count(b"\n") == 2
    assert tallyproof("resume", "latest").code == 0


def test_a_folder_that_cannot_be_written_is_named():
    Path(".tallyproof").write_text("in the way")
    ran = tallyproof("run", own_corpus(totals(1)), "--extractor", python_spec("return label"))
    assert (ran.code, len(ran.err.splitlines()), ".tallyproof" in ran.err) == (2, 1, True)


def test_two_runs_at_once_in_a_folder_with_spaces_and_other_letters():
    corpus = own_corpus({"чек 領収書": {"total": 5}}, "Belege für März")
    run = ("run", corpus, "--extractor", python_spec("return label"), "--min-field-accuracy", "1")
    assert [finish(process).code for process in [start(*run), start(*run)]] == [0, 0]
    assert len(list(latest_run().parent.iterdir())) == 2


def test_a_file_named_like_a_library_does_not_break_the_workers():
    spec = python_spec("return label")
    Path("queue.py").write_text("raise RuntimeError")
    assert tallyproof("run", own_corpus(totals(1)), "--extractor", spec).code == 0


def test_a_python_object_that_overruns_a_given_timeout_is_an_error():
    with pytest.raises(IncompleteRunError) as raised:
        evaluate_corpus(own_corpus(totals(1)), lambda path, fields: time.sleep(5), timeout=0.1)
    assert raised.value.result["errors"][0]["kind"] == "timeout"


@pytest.mark.parametrize("timeout", [None, 60])
def test_an_extractor_that_removes_its_page_costs_that_call_only(timeout):
    def extract(path, fields):
        if path.stem == "receipt-0":
            path.unlink()
        return {"text": "a", "confidence": 1, "boxes": [[1, 1, 2, 2]]}

    with pytest.raises(IncompleteRunError, match="1 of 2 calls failed: page damaged"):
        evaluate_corpus(own_corpus(totals(2)), extract, max_side=100, timeout=timeout)


def test_an_extractor_that_changes_during_the_run_makes_it_incomplete():
    class Changing:
        version = 1

        def describe(self):
            return {"name": "changing", "engine_version": str(self.version)}

        def extract(self, path, fields):
            self.version += 1
            return {"total": 1}

    with pytest.raises(IncompleteRunError, match="engine version changed"):
        evaluate_corpus(own_corpus(totals(1)), Changing())


def test_a_page_limit_is_a_preflight_error_that_names_the_mend():
    class OnePage:
        def describe(self):
            return {"name": "one page", "max_pages": 1}

        def extract(self, path, fields):
            raise AssertionError

    page = Image.new("L", (50, 50))
    page.save(own_corpus({}) / "long.tiff", save_all=True, append_images=[page])
    with pytest.raises(TallyproofError, match=r'long\.tiff \(2\).*"pages"'):
        evaluate_corpus("documents", OnePage())


@posix
@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_reader_that_closes_the_pipe_changes_neither_exit_code_nor_files(flags):
    spec = python_spec("return label")
    process = start("run", own_corpus(totals(2)), "--extractor", spec, "--html", "r.html", *flags)
    process.stdout.close()
    assert (process.wait(60), process.stderr.read(), Path("r.html").exists()) == (0, "", True)
