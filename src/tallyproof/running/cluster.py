"""Calls made on a Dask cluster. Documents and a local extractor file travel with the tasks."""

import secrets
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tallyproof.errors import UsageError, needs_extra
from tallyproof.model.answers import Answer, Description
from tallyproof.model.codec import decode_as, encode
from tallyproof.running.jobs import Job, Setup, failed
from tallyproof.running.process import WorkerProcess
from tallyproof.version import __version__

_CONNECT_SECONDS = 10


class Cluster:
    """One connection, which any number of threads call through."""

    def __init__(self, address: str, setup: Setup, timeout: float) -> None:
        with needs_extra("dask", "--cluster"):
            from distributed import Client
        self._token = secrets.token_hex(8)
        self._kit = (self._token, __version__, *_packed(setup), timeout)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
        self.slots: int = sum(self._client.nthreads().values())
        if not self.slots:
            self._client.close()
            raise UsageError(f"The Dask scheduler at {address} has no workers. Start some.")

    def describe(self) -> Description:
        described = self._client.run(_describe, self._kit)
        descriptions = [decode_as(found, Description) for found in described.values()]
        if len({encode(replace(found, observed={})) for found in descriptions}) != 1:
            raise UsageError(
                "The cluster's workers do not all have the same extractor or engine version, so a "
                "verdict would depend on where each document went. Install the same on all."
            )
        return descriptions[0]

    def answer(self, job: Job) -> Answer:
        from distributed import KilledWorker

        source = Path(job.source)
        sent = encode(replace(job, source=source.name))
        # The scheduler gives a lost worker's tasks to another.
        task = self._client.submit(_answer, self._kit, sent, source.read_bytes(), pure=False)
        try:
            return decode_as(task.result(), Answer)
        except KilledWorker:
            return failed(job, "crashed", "Every cluster worker that took this document died.")

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_release, self._token, on_error="ignore")
        self._client.close()


def _packed(setup: Setup) -> tuple[bytes, dict[str, bytes]]:
    """The setup, and the local files that it names: a one-file extractor, and a mapping."""
    options, files = setup.options, {}
    assert options
    kind, _, reference = options.spec.partition(":")
    if kind == "python":
        module, _, name = reference.rpartition(":")
        file = Path(module if module.endswith(".py") else f"{module}.py")
        if file.is_file():
            files[file.name] = file.read_bytes()
            if module.endswith(".py"):
                options = replace(options, spec=f"python:{file.name}:{name}")
    if isinstance(options.map, str) and (file := Path(options.map)).is_file():
        files[file.name] = file.read_bytes()
        options = replace(options, map=file.name)
    return encode(replace(setup, options=options)), files


# What follows runs on the cluster's workers. Each of their threads drives a worker process of our
# own, so that timeouts and crashes are handled exactly as they are locally.

Kit = tuple[str, str, bytes, dict[str, bytes], float]

_lock = threading.Lock()
_idle: defaultdict[str, list[WorkerProcess]] = defaultdict(list)
_started: defaultdict[str, list[tuple[WorkerProcess, Any]]] = defaultdict(list)


@contextmanager
def _worker(kit: Kit) -> Iterator[WorkerProcess]:
    token, version, setup, files, timeout = kit
    if version != __version__:
        raise UsageError(f"The cluster has tallyproof {__version__}, and this is {version}.")
    with _lock:
        if _idle[token]:
            worker = _idle[token].pop()
        else:
            folder = tempfile.TemporaryDirectory("-tallyproof", ignore_cleanup_errors=True)
            for name, content in files.items():
                Path(folder.name, name).write_bytes(content)
            worker = WorkerProcess(decode_as(setup, Setup), timeout, Path(folder.name))
            _started[token].append((worker, folder))
    try:
        yield worker
    finally:
        with _lock:
            if token in _started:
                _idle[token].append(worker)


async def _describe(kit: Kit) -> bytes:
    import asyncio

    def describe() -> bytes:
        with _worker(kit) as worker:
            return encode(worker.describe())

    # `Client.run` uses the worker's event loop, which must keep beating while a model loads.
    return await asyncio.to_thread(describe)


def _answer(kit: Kit, sent: bytes, document: bytes) -> bytes:
    job = decode_as(sent, Job)
    with _worker(kit) as worker, tempfile.TemporaryDirectory("-tallyproof") as folder:
        source = Path(folder, job.source)
        source.write_bytes(document)
        return encode(worker.answer(replace(job, source=str(source))))


def _release(token: str) -> None:
    with _lock:
        _idle.pop(token, None)
        started = _started.pop(token, [])
    for worker, folder in started:
        worker.close()
        folder.cleanup()
