"""Set up .venv and run every check: python check.py [arguments for pytest]."""

import os
import platform
import shutil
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


def browser_steps(python: Path) -> list[list[str | Path]]:
    """The web page is tested in Chromium: the one on the path, Debian's, or else Playwright's."""
    if shutil.which("chromium"):
        return []
    debian = shutil.which("apt-get") and platform.freedesktop_os_release()["ID"] == "debian"
    if debian and os.geteuid() == 0:
        install = ["apt-get", "-qq", "install", "--no-install-recommends", "chromium"]
        return [["apt-get", "-qq", "update"], install]
    return [[python, "-m", "playwright", "install", "--only-shell", "chromium"]]


def run(*command: str | Path) -> None:
    print("==", *command, flush=True)
    if status := subprocess.call(command, cwd=ROOT, env=environment):
        sys.exit(status)


# The command line is tested as users install it: from a wheel, without PyTorch or our tools.
development, plain = python_in(ROOT / ".venv"), python_in(ROOT / ".venv" / "plain")
environment = LLAMA_CPP | dict(os.environ) | {"VOCANT_TEST_PYTHON": str(plain)}
environment["DEBIAN_FRONTEND"] = "noninteractive"
everything = "--editable", ".[languages,server,torch]", "--group", "dev"
for python, *step in [
    [development, "pip", "install", "--quiet", "pip>=25.1"],
    [development, "pip", "install", "--quiet", *everything],
    [plain, "pip", "install", "--quiet", "."],
    [development, "ruff", "check"],
    [development, "ruff", "format", "--check"],
    [development, "mypy"],
]:
    run(python, "-m", *step)
for step in browser_steps(development):
    run(*step)
if shutil.which("micromamba"):  # otherwise the tests of remote models take one on the path, or skip
    if not (llama := ROOT / ".venv" / "llama").exists():
        run("micromamba", "create", "-qy", "-p", llama, "-c", "conda-forge", "llama.cpp=9222=cpu*")
    environment["LLAMA_SERVER"] = str(llama / "bin" / "llama-server")
environment["OMP_NUM_THREADS"] = "1"  # for each of the two workers
run(development, "-m", "pytest", "-n", "2", "--dist", "loadfile", *sys.argv[1:])
