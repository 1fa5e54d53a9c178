import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pynvml
import pytest

from tallyproof.errors import UsageError
from tallyproof.running.gpu import GpuSampler


class FakeNvml:
    """One card, idle at first and then busy, that does not report its power."""

    NVMLError = pynvml.NVMLError

    def __init__(self):
        self.seen_busy = threading.Event()
        self.load = 0
        self.is_open = False

    def nvmlInit(self):
        self.is_open = True

    def nvmlShutdown(self):
        self.is_open = False

    def nvmlDeviceGetCount(self):
        return 1

    def nvmlDeviceGetHandleByIndex(self, index):
        return index

    def nvmlDeviceGetName(self, gpu):
        return "Fake 9000"

    def nvmlDeviceGetUtilizationRates(self, gpu):
        return SimpleNamespace(gpu=self.load)

    def nvmlDeviceGetMemoryInfo(self, gpu):
        return SimpleNamespace(used=3 * 2**30)

    def nvmlDeviceGetPowerUsage(self, gpu):
        if self.load:
            self.seen_busy.set()
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)


def summary_of(command, local):
    with GpuSampler(command, local) as sampler:
        pass
    return sampler.summary()


def test_nvml_gives_the_idle_reading_and_the_peak_as_host_wide(monkeypatch):
    nvml = FakeNvml()
    monkeypatch.setitem(sys.modules, "pynvml", nvml)
    with GpuSampler(None, local=True) as sampler:
        nvml.load = 90
        assert nvml.seen_busy.wait(30)
    summary = sampler.summary()
    card = summary["devices"]["0"]
    assert summary["scope"].startswith("host-wide")
    assert (card["utilisation_percent"]["idle"], card["utilisation_percent"]["peak"]) == (0, 90)
    assert (card["memory_used_mib"]["peak"], card["power_watts"]) == (3072, "unavailable")
    assert not nvml.is_open


def test_the_fake_has_only_functions_that_the_real_library_has():
    assert [n for n in vars(FakeNvml) if n.startswith("nvml") and not hasattr(pynvml, n)] == []


def test_without_a_driver_the_reading_is_unavailable():
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        assert summary_of(None, local=True)["status"] == "unavailable"
    else:
        pynvml.nvmlShutdown()
        assert summary_of(None, local=True)["devices"]


def test_this_machines_gpu_is_not_passed_off_as_a_remote_servers(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", FakeNvml())
    assert summary_of(None, local=False)["status"] == "unavailable"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", None)
    with pytest.raises(UsageError, match=r"\[gpu\]"):
        GpuSampler(None, local=True)


@pytest.mark.parametrize(
    ("code", "part"),
    [("print('71 %')", {"outputs": ["71 %"]}), ("raise SystemExit(9)", {"status": "unavailable"})],
)
def test_a_command_stands_in_for_a_remote_gpu(code, part):
    Path("smi.py").write_text(code)
    assert part.items() <= summary_of(f'"{sys.executable}" smi.py', local=False).items()


def test_a_command_that_spells_out_a_credential_is_refused():
    with pytest.raises(UsageError, match="environment variable"):
        GpuSampler(f'"{sys.executable}" smi.py --password hunter2', local=False)
