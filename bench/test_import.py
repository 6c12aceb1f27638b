import os
import subprocess
import sys
from pathlib import Path

import meu


def test_import(race, tmp_path):
    """Each side is a new interpreter with its bytecode cached, as after an install."""
    env = {**os.environ, "PYTHONPYCACHEPREFIX": str(tmp_path), "PYTHONDONTWRITEBYTECODE": ""}

    def load(module):
        script = f"import {module}, sys; print(sys.modules['numpy'].__version__)"
        home = Path(meu.__file__).parent.parent
        return subprocess.check_output([sys.executable, "-c", script], cwd=home, env=env)

    load("meu")
    race(
        "import meu; import numpy",
        lambda: load("meu"),
        lambda: load("numpy"),
        bytes.__eq__,
        target=1 / 1.5,
        rounds=21,
    )
