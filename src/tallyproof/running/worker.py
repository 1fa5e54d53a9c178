"""The worker process: it loads one extractor and answers its parent's requests."""

import os
import queue
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from tallyproof.errors import TallyproofError
from tallyproof.extractors.specs import load
from tallyproof.model.codec import decode_as, encode
from tallyproof.running.jobs import perform
from tallyproof.running.messages import Reply, Request, Start

_GRACE = 1.0


def main() -> None:
    requests, replies = _take_pipes()
    start = decode_as(requests.readline(), Start)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox, start.scratch), daemon=True).start()

    def send(reply: Reply) -> None:
        replies.write(encode(reply) + b"\n")
        replies.flush()

    try:
        assert start.setup.options
        extractor = load(start.setup.options)
        extractor.prepare(start.setup.fields)
        while line := inbox.get():
            if job := decode_as(line, Request).job:
                send(Reply(answer=perform(extractor, start.setup, job, Path(start.scratch))))
            else:
                send(Reply(description=extractor.describe()))
    except TallyproofError as error:
        send(Reply(refusal=str(error)))


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the pipes for ourselves: what the extractor prints, even from C, goes to stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[bytes]", scratch: str) -> None:
    """The pipe closes however the parent ends. Neither a process nor a page may outlive it."""
    for line in requests:
        inbox.put(line)
    shutil.rmtree(scratch, ignore_errors=True)
    inbox.put(b"")
    threading.Event().wait(_GRACE)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
