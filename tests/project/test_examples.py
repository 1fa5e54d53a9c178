import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.folders import read_json

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_pytest_example_passes():
    shutil.copy(EXAMPLES / "pytest_example.py", ".")
    command = [sys.executable, "-m", "pytest", "-q", "pytest_example.py"]
    assert "2 passed, 1 xfailed" in subprocess.run(command, capture_output=True, text=True).stdout


def test_the_kaggle_kernel_leaves_its_three_files():
    script = read_json(EXAMPLES / "kaggle/kernel-metadata.json")["code_file"]
    printed = subprocess.check_output([sys.executable, EXAMPLES / "kaggle" / script], text=True)
    assert "not production thresholds" in printed
    assert read_json("result.json")["passed"] is True
    assert read_json("review-queue.json")["review_queue"]
    assert "<html" in Path("report.html").read_text("utf-8")


@pytest.mark.skipif(platform.system() != "Linux", reason="the example's baseline is for Linux")
def test_the_ci_job_passes_against_its_committed_baseline_and_fails_on_a_regression():
    shutil.copytree(EXAMPLES / "ci", ".", dirs_exist_ok=True)
    script = re.search(r"run: \|\n((?: {10}.*\n)+)", Path("workflow.yml").read_text())[1]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}

    def job():
        return subprocess.run(["bash", "-ec", script], env=environment, capture_output=True)

    passed = job()
    assert passed.returncode == 0, passed.stderr
    source = Path("extractor.py").read_text("utf-8")
    Path("extractor.py").write_text(source.replace("-amount if", "amount if"), "utf-8")
    assert job().returncode == 1
    assert "baseline_fields" in Path("summary.md").read_text("utf-8").replace("\\", "")
