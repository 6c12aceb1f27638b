"""One wheel a run, installed in an environment of its own. MEU_DIST names a build to reuse."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def dist(root, tmp_path_factory):
    if "MEU_DIST" in os.environ:
        return Path(os.environ["MEU_DIST"]).resolve()
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, root / "tools/build_wheel.py", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def wheel(dist):
    (file,) = dist.glob("*.whl")
    return file


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """Runs a program of that environment, outside the checkout, and returns what it printed."""
    home = tmp_path_factory.mktemp("user")
    venv.create(home / "venv", with_pip=True)
    scripts = home / "venv" / ("Scripts" if sys.platform == "win32" else "bin")

    def run(program, *arguments, compiler=False):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        if not compiler:
            env["PATH"] = str(scripts)
        command = [scripts / program, *arguments]
        done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("pip", "install", "--no-compile", "--only-binary", ":all:", wheel)
    return run
