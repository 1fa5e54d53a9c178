"""`command:prog {file}`: a program that prints JSON. No shell is involved."""

from pathlib import Path
from typing import Any

from tallyproof.errors import UsageError
from tallyproof.extractors.identity import file_digest
from tallyproof.extractors.programs import run_program, split_command
from tallyproof.extractors.replies import parse_json
from tallyproof.model.answers import Description
from tallyproof.model.codec import digest
from tallyproof.model.credentials import expand

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".sh", ".ps1", ".jar", ".r")


class CommandExtractor:
    """`{file}` stands for the document's path and `{fields}` for the names, joined by commas."""

    def __init__(self, line: str, timeout: float) -> None:
        if "{file}" not in line:
            raise UsageError(
                "The command has no {file}, so it would never see a document. "
                'Write it as "command:prog {file}".'
            )
        words = split_command(line)
        self._words = [expand(word) for word in words]
        self._timeout = timeout
        scripts = [word for word in words[1:] if word.lower().endswith(_SCRIPTS)]
        code = [Path(script) for script in scripts if Path(script).is_file()] or [Path(words[0])]
        self._description = Description(
            name="command:" + " ".join(Path(word).name for word in (words[0], *scripts)),
            digest=digest([[Path(word).name for word in words], [*map(file_digest, code)]]),
        )

    def describe(self) -> Description:
        return self._description

    def extract(self, image_path: Path, field_list: list[str]) -> Any:
        # Absolute, so that a file called "-x.png" is not taken for a flag.
        file, fields = str(image_path.absolute()), ",".join(field_list)
        words = [
            file.join(part.replace("{fields}", fields) for part in word.split("{file}"))
            for word in self._words
        ]
        return parse_json(run_program(words, self._timeout))
