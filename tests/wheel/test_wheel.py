import json
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from scipy import stats

pytestmark = pytest.mark.wheel


def test_wheel_holds_the_package_and_no_private_sources(wheel, root):
    with zipfile.ZipFile(wheel) as archive:
        files = {name for name in archive.namelist() if not name.endswith("/")}
    files = {name for name in files if ".dist-info/" not in name}
    compiled = {name for name in files if name.endswith((".so", ".pyd"))}

    def sources(pattern):
        return {path.relative_to(root).as_posix() for path in (root / "meu").rglob(pattern)}

    public = {"meu/py.typed", "meu/_core.pyi", "meu/cython_api.pyi", "meu/cython_api.pxd"}
    assert files - compiled == sources("*.py") | sources("*.js") | public
    assert {name.split(".")[0] + ".pyx" for name in compiled} == sources("*.pyx")


@pytest.mark.skipif(sys.platform != "linux", reason="auditwheel is for Linux")
def test_wheel_is_repaired(wheel):
    assert "manylinux" in wheel.name or "musllinux" in wheel.name


def test_a_git_url_has_all_that_the_wheel_was_built_from(dist, root):
    if not (root / ".git").exists():
        pytest.skip("not a git checkout")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=root, text=True).splitlines()
    (sdist,) = dist.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        files = {member.name.partition("/")[2] for member in archive if member.isfile()}
    needed = {name for name in files if name.startswith(("meu/", "build/"))}
    assert needed == {name for name in tracked if name.startswith("meu/")}


def test_examples_are_solved_with_no_compiler(installed, root):
    where = installed("python", "-c", "import meu, shutil; print(shutil.which('cc'), meu.__file__)")
    assert where.startswith("None ") and "site-packages" in where
    assert "3.05499" in installed("meu", "solve", *sorted(root.glob("examples/*.toml")))


def test_a_downstream_cython_package_builds_and_runs(installed, root, tmp_path):
    package = shutil.copytree(root / "examples/downstream", tmp_path / "downstream")
    installed("pip", "install", "--no-compile", "Cython>=3.1", "setuptools>=77")
    installed("pip", "install", "--no-build-isolation", "--no-deps", package, compiler=True)
    script = (
        "import numpy; from urn_tools.urns import *; print([chance_of_a_majority(11, 2, 3), "
        "chance_mostly_red(2, 0), value_of_redrawing(numpy.arange(1.0, 7), 2)])"
    )
    expected = [stats.betabinom.sf(5, 11, 2, 3), 0.9, 14 / 3]
    assert json.loads(installed("python", "-c", script)) == pytest.approx(expected, rel=1e-12)


def test_the_workflows_own_tests_pass_from_the_sdist(installed, dist, tmp_path):
    (sdist,) = dist.glob("*.tar.gz")
    shutil.unpack_archive(
        sdist, tmp_path, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    )
    (project,) = tmp_path.iterdir()
    toml = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli")
    workflow = toml.loads((project / "pyproject.toml").read_text("utf-8"))["tool"]["cibuildwheel"]
    installed("pip", "install", "--no-compile", *workflow["test-requires"])
    installed(*(word.format(project=project) for word in workflow["test-command"].split()))
