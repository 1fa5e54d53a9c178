"""The flags that several commands share. Their values are checked where the settings are made."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

CORPUS_HELP = "CORPUS is a generated corpus, a folder of your own documents, or a case manifest."
RUN_HELP = "RUN is a run's folder, id or --name, or `latest`."


class Decorator(Protocol):
    def __call__(self, command: Command, /) -> Command: ...


def flag(name: str, metavar: str | None, text: str, **more: Any) -> Decorator:
    """Unset, it is None, so that tallyproof.toml can supply it. No metavar makes it a switch."""
    return click.option(
        name,
        metavar=metavar,
        help=text,
        is_flag=metavar is None or None,
        **{"default": None} | more,
    )


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

count_and_seed = together(
    click.option("--count", default=30, show_default=True, help="Cases to generate."),
    click.option("--seed", default=42, show_default=True, help="The same seed, the same bytes."),
)

corpus_flags = together(
    flag("--labels", "PATH", "A CSV, XLSX, JSON or JSONL file of labels, or a folder of them."),
    flag("--root", "DIR", "Where a case manifest's sources are."),
    flag("--locale", "TAG", "The documents' locale, such as de-DE."),
    flag("--split", "NAME", "Take only the cases of this split."),
)

calling_flags = together(
    flag(
        "--jobs", "N", "Calls at a time. [regex, ocr, tesseract: every core; llm, https: 8; else 1]"
    ),
    flag("--timeout", "S", "Seconds for one call. [120; models: 600]"),
    flag("--cluster", "ADDRESS", "Send documents to this Dask scheduler's workers."),
)

gate_flags = together(
    flag("--min-field-accuracy", "SHARE", "Per locale and field. [generated corpora: 0.95]"),
    flag("--max-locale-delta", "SHARE", "Best locale minus worst. [generated corpora: 0.05]"),
    flag("--max-money-error-rate", "SHARE", "Per locale. [generated corpora: 0.05]"),
    flag("--max-date-swap-rate", "SHARE", "Per locale. [generated corpora: 0]"),
    flag("--min-row-recall", "SHARE", "Labelled rows that must be found."),
    flag("--min-row-precision", "SHARE", "Given rows that must be right."),
    flag("--max-arithmetic-error-rate", "SHARE", "Answers that may fail to add up."),
    flag("--max-bad-confidence-rate", "SHARE", "OCR confidences outside [0, 1]. [0]"),
    flag("--max-bad-box-rate", "SHARE", "OCR answers with a box off the page. [0]"),
    flag("--max-empty-text-rate", "SHARE", "Clean documents read as no text. [0]"),
    flag("--max-rotation-cer", "CER", "Rotated against clean text, per document. [0.20]"),
    flag("--max-noise-cer-drop", "CER", "How much better heavy noise may read, summed. [0]"),
    flag("--max-upscale-cer-rise", "CER", "Per document. [0.10]"),
    flag("--max-flip-rate", "SHARE", "Fields that change under a mild condition. [0.05]"),
    flag("--baseline", "FILE", "Fail if worse than this file's entry for the environment."),
    flag("--amount-tolerance", "AMOUNT", "How far off an amount may be, inclusive. [0]"),
    flag("--canonical", None, "Fail answers that are right but still in printed form."),
    flag("--min-confidence", "SHARE", "Queue less confident fields for review. [0.8]"),
)

output_flags = together(
    json_flag,
    flag("--output", "FILE", "Copy the JSON result here."),
    flag("--html", "FILE", "Copy the HTML report here."),
    flag("--review-output", "FILE", "Copy the review queue here."),
    flag("--junit", "FILE", "Write JUnit XML, free of document values."),
    flag("--summary", "FILE", "Write Markdown for a pull request, free of document values."),
)

regression_flag = click.option(
    "--fail-on-regression", is_flag=True, help="Exit 1 if a later one is worse than the first."
)
