"""Set up .venv and run every check: python check.py [arguments for pytest]."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# The tests compare with llama.cpp, which pip compiles. They need only its core library.
LLAMA_CPP = {"CMAKE_ARGS": "-DLLAVA_BUILD=OFF -DLLAMA_BUILD_COMMON=OFF -DGGML_METAL=OFF"}


def python_in(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return python


# The command line is tested as users install it: from a wheel, without PyTorch or our tools.
development, plain = python_in(ROOT / ".venv"), python_in(ROOT / ".venv" / "plain")
environment = LLAMA_CPP | dict(os.environ) | {"VOCANT_TEST_PYTHON": str(plain)}
for python, *step in [
    [development, "pip", "install", "--quiet", "pip>=25.1"],
    [
        development,
        "pip",
        "install",
        "--quiet",
        "--editable",
        ".[languages,torch]",
        "--group",
        "dev",
    ],
    [plain, "pip", "install", "--quiet", "."],
    [development, "ruff", "check"],
    [development, "ruff", "format", "--check"],
    [development, "mypy"],
    [development, "pytest", *sys.argv[1:]],
]:
    print("==", *step, flush=True)
    if status := subprocess.call([python, "-m", *step], cwd=ROOT, env=environment):
        sys.exit(status)
