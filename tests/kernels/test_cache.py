import os
import subprocess
import sys

import pytest

KERNEL = """
from limits import MOST
from steps import scaled
from weir.kernels.jit import INT, kernel

@kernel(INT)
def capped(value):
    return scaled(min(value, MOST))

print(capped(100))
"""
THROUGH_MODULE = KERNEL.replace("from steps import scaled", "import steps").replace(
    "scaled(", "steps.scaled("
)

STEPS = """
from weir.kernels.jit import step

@step
def scaled(value):
    return value * {}
"""


def run(folder, most, cache, scale=1, kernel=KERNEL):
    (folder / "steps.py").write_text(STEPS.format(scale))
    (folder / "limits.py").write_text(f"MOST = {most}")
    (folder / "capped.py").write_text(kernel)
    environment = os.environ | {"WEIR_KERNEL_CACHE": str(cache)}
    command = [sys.executable, "-B", folder / "capped.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), done.stderr


@pytest.mark.parametrize("kernel", [KERNEL, THROUGH_MODULE], ids=["by name", "through a module"])
def test_a_kernel_is_compiled_once_and_again_when_what_it_imports_changes(kernel, tmp_path):
    versions = [(5, 1), (5, 1), (7, 1), (7, 2)]
    runs = [run(tmp_path, most, tmp_path / "cache", scale, kernel) for most, scale in versions]
    assert [(result, "Compiling" in said) for result, said in runs] == [
        (5, True),
        (5, False),
        (7, True),
        (14, True),
    ]


def test_a_kernel_runs_where_nothing_can_be_kept(tmp_path):
    result, said = run(tmp_path, 5, tmp_path / "limits.py" / "not-a-folder")
    assert result == 5
    assert "Set WEIR_KERNEL_CACHE" in said
