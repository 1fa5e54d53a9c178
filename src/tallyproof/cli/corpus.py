"""The commands that make and show a corpus."""

from typing import Any

import click

from tallyproof.cli import flags
from tallyproof.cli.console import console, print_bytes, print_line, progress_bar


@click.command()
@click.argument("directory", default="fixtures", metavar="[DIR]")
@flags.count_and_seed
@click.option(
    "--locales",
    default="EN,DE,ES",
    show_default=True,
    metavar="A,B|all",
    help="Tags, or paths to your own profiles.",
)
@click.option(
    "--traps",
    default="core",
    show_default=True,
    metavar="A,B|core|all|none",
    help="The hard cases to include.",
)
@click.option(
    "--kind",
    type=click.Choice(["invoice", "receipt"]),
    default="invoice",
    show_default=True,
    help="A4 invoices, or till receipts.",
)
@click.option(
    "--format",
    type=click.Choice(["png", "pdf"]),
    default="png",
    show_default=True,
    help="A PDF has a text layer.",
)
@click.option(
    "--layouts", default="", metavar="A,B", help="Names, or paths to your own .typ files."
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Threads. [one more than the cores, up to 8]",
)
def generate(directory: str, **given: Any) -> None:
    """Write labelled documents that differ only in locale.

    They go to DIR, by default `fixtures`, with a manifest.
    """
    import shlex

    from tallyproof.synth.generate import generate_corpus

    with progress_bar("generating") as show:
        manifest = generate_corpus(directory, progress=show, **given)
    print_line(f"Wrote {given['count']} cases: {manifest}")
    print_line(f"Next: tallyproof run {shlex.quote(directory)} --extractor ocr")


@click.command(epilog=flags.CORPUS_HELP)
@click.argument("corpus")
@flags.corpus_flags
@flags.json_flag
def inspect(corpus: str, as_json: bool, **given: Any) -> None:
    """Show a corpus's cases, fields, types, coverage and problems."""
    from tallyproof.model.codec import encode_pretty
    from tallyproof.reports.inspection import inspection_json, print_inspection
    from tallyproof.workflows.config import load_settings
    from tallyproof.workflows.inspect import inspect_corpus

    opened = inspect_corpus(corpus, load_settings(given))
    if as_json:
        print_bytes(encode_pretty(inspection_json(opened)))
    else:
        print_inspection(opened, console())
