import os
from pathlib import Path

import pytest

from tests.offline import sitecustomize as loopback_only

# Every Python process that a test starts loads the same guard.
os.environ["PYTHONPATH"] = str(Path(loopback_only.__file__).parent)
# Test processes already fill the cores, and BLAS threads that wait for one spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Runs and tallyproof.toml belong to the working folder, so each test gets a new one."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("VISION_", "OLLAMA_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def fixtures(tmp_path_factory):
    """The default generated corpus. Tests that change it must copy it first."""
    from tallyproof import generate_corpus

    return generate_corpus(tmp_path_factory.mktemp("corpus") / "fixtures", count=30, seed=42).parent


@pytest.fixture(scope="session")
def missing_program():
    """Call with a reason where a system program is absent: a skip, but a failure in CI."""
    return pytest.fail if os.environ.get("TALLYPROOF_REQUIRE_PROGRAMS") else pytest.skip
