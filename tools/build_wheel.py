"""Build the sdist, build the wheel from it, and on Linux repair that with auditwheel."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run_module(*arguments: str | Path) -> None:
    # auditwheel looks for patchelf on PATH, and this environment need not be activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    command = [sys.executable, "-m", *map(str, arguments)]
    if subprocess.run(command, env={**os.environ, "PATH": path}).returncode:
        sys.exit(f'{arguments[0]} failed; if it is missing, run: pip install -e ".[dev]"')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist", help="default: dist")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch)
        run_module("build", "--outdir", built, ROOT)
        if sys.platform == "linux":
            (wheel,) = built.glob("*.whl")
            run_module("auditwheel", "repair", "--wheel-dir", built, wheel)
            wheel.unlink()
        for file in sorted(built.iterdir()):
            print(shutil.copy(file, folder))


if __name__ == "__main__":
    main()
