"""Running a user's program with no shell, within a time, and with nothing left behind."""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from tallyproof.errors import CallError, UsageError
from tallyproof.extractors.replies import MAX_REPLY_BYTES, timed_out, too_large

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
_SIZE_CHECK_SECONDS = 0.01

_running: set["subprocess.Popen[bytes]"] = set()


def split_command(line: str) -> list[str]:
    """A command line's words, the first being the program's full path."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""  # there, a backslash separates folders
    try:
        words = list(lexer)
    except ValueError as error:
        raise UsageError(f"The command cannot be read: {str(error).lower()}.") from None
    if shell := _SHELL_WORDS.intersection(words):
        raise UsageError(f'A command runs with no shell, so "{min(shell)}" needs a script.')
    name = words[0] if words else ""
    program = shutil.which(os.path.expanduser(name))
    if program is None:
        raise UsageError(f'The program "{name}" is not on the PATH, or is not executable.')
    if sys.platform == "win32" and program.lower().endswith((".bat", ".cmd")):
        # Windows hands these to cmd.exe, which would act on an "&" in a document's name.
        raise UsageError(f'"{name}" is a batch file, which needs a shell. Name its program.')
    return [program, *words[1:]]


def run_program(words: list[str], timeout: float) -> bytes:
    """The program's stdout. Its stderr is ours."""
    # Unlike a pipe, a file cannot be held open against us by a child that outlives the program.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=output, start_new_session=True
        )
        _running.add(process)
        try:
            status = _wait(process, output.fileno(), timeout)
        finally:
            end_process_tree(process)
        if status != 0:
            ended = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            raise CallError(f"The command {ended}.", ended)
        output.seek(0)
        return output.read(MAX_REPLY_BYTES)


def _wait(process: "subprocess.Popen[bytes]", output: int, timeout: float) -> int:
    deadline = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SIZE_CHECK_SECONDS)
        if os.fstat(output).st_size > MAX_REPLY_BYTES:
            raise too_large(MAX_REPLY_BYTES)
        if process.returncode is not None:
            return process.returncode
        if time.monotonic() > deadline:
            raise timed_out(timeout)


def end_process_tree(process: "subprocess.Popen[bytes]") -> None:
    """End the program and all that it started."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        # macOS answers PermissionError for a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    _running.discard(process)


@atexit.register
def end_programs() -> None:
    """After Ctrl-C, the threads that wait on programs may never get to end them."""
    for process in list(_running):
        end_process_tree(process)
