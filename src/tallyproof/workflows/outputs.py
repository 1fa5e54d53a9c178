"""A run's or comparison's reports, and the copies that the output flags ask for."""

from tallyproof.model.codec import encode_pretty
from tallyproof.model.runs import JudgedRun
from tallyproof.project import ProjectFolder
from tallyproof.reports.junit import comparison_junit, run_junit
from tallyproof.reports.review import joint_queue
from tallyproof.reports.summary import comparison_summary, run_summary
from tallyproof.runs import store
from tallyproof.runs.comparison import Comparison
from tallyproof.runs.files import write_private
from tallyproof.runs.run import Run
from tallyproof.workflows.copies import Copies
from tallyproof.workflows.save_result import naming_rescore

COMPARISON = "comparison.json"


def write_run(project: ProjectFolder, run: Run, copies: Copies | None = None) -> None:
    judged, page = run.judged, run.folder / store.REPORT
    with naming_rescore(run):
        if project.reports:
            from tallyproof.reports.markdown import run_markdown

            write_private(page, _html(judged).encode())
            write_private(run.folder / store.MARKDOWN, run_markdown(judged).encode())
        if copies:
            copies.write(
                output=(run.folder / store.RESULT).read_bytes,
                html=lambda: page.read_bytes() if project.reports else _html(judged),
                review_output=(run.folder / store.REVIEW).read_bytes,
                junit=lambda: run_junit(judged),
                summary=lambda: run_summary(judged),
            )


def write_comparison(comparison: Comparison, copies: Copies) -> None:
    from tallyproof.reports.html import comparison_html
    from tallyproof.reports.markdown import comparison_markdown
    from tallyproof.runs.pictures import pictures_of_disputes
    from tallyproof.workflows.compared_runs import shown_disputes

    record, runs = comparison.record, comparison.judged
    disputes = shown_disputes(runs)
    files = {
        store.REPORT: comparison_html(
            record, runs, disputes, pictures_of_disputes(disputes, runs)
        ).encode(),
        store.MARKDOWN: comparison_markdown(record, runs).encode(),
        COMPARISON: encode_pretty(record),
    }
    for name, content in files.items():
        write_private(comparison.folder / name, content)
    copies.write(
        output=lambda: files[COMPARISON],
        html=lambda: files[store.REPORT],
        review_output=lambda: encode_pretty(joint_queue(record, runs)),
        junit=lambda: comparison_junit(record, runs, judges_runs=bool(comparison.new_runs)),
        summary=lambda: comparison_summary(record),
    )


def _html(run: JudgedRun) -> str:
    from tallyproof.reports.html import run_html
    from tallyproof.runs.pictures import pictures_for

    return run_html(run, pictures_for(run))
