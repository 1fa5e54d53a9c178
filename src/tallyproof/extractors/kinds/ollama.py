"""`ollama:MODEL`: a vision model on an Ollama server."""

from pathlib import Path
from typing import Any

from tallyproof.extractors.kind import Kind, register
from tallyproof.extractors.vision.options import MODEL_TIMEOUT, OllamaOptions


def _build(options: OllamaOptions, directory: Path) -> Any:
    from tallyproof.extractors.vision.ollama import OllamaExtractor

    return OllamaExtractor(options.argument, options, options.timeout or MODEL_TIMEOUT)


register(
    Kind(
        forms=("ollama:MODEL",),
        build=_build,
        options=OllamaOptions,
        timeout=MODEL_TIMEOUT,
        repeats=3,
        may_give_cost=False,
    )
)
