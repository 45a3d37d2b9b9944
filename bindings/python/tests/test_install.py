"""Each way to install gives a package that works outside the checkout, with NumPy alone beside it."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = "import numpy, upsweep; print(upsweep.__file__, upsweep.scan(numpy.arange(4)))"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The files that the package is built from, and so none of Autotools'."""
    monkeypatch.setenv("CFLAGS", "-O0")
    copy = tmp_path / "checkout"
    leftovers = shutil.ignore_patterns("build", "*.so", "*.egg-info", ".*", "__pycache__")
    for folder in ("include", "lib", "ops", "scripts", "bindings/python"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=leftovers)
    shutil.copy(ROOT / "LICENSE", copy)
    return copy


def install_and_use(requirement, checkout):
    site = checkout.parent / "site"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        requirement,
    )
    shutil.rmtree(checkout)
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (site / folder.name).symlink_to(folder)
    assert (site / "upsweep/py.typed").exists()
    assert run(sys.executable, "-E", "-S", "-c", PROGRAM, cwd=site).endswith(
        "/site/upsweep/__init__.py [0 1 3 6]\n"
    )


def test_wheel_built_from_the_sdist(checkout):
    pytest.importorskip("build.env")
    run(
        sys.executable,
        "-m",
        "build",
        "--no-isolation",
        "--outdir",
        checkout.parent,
        checkout / "bindings/python",
    )
    (wheel,) = checkout.parent.glob("upsweep-*-cp311-abi3-*.whl")
    install_and_use(wheel, checkout)


def test_git_url(checkout):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Add everything"]):
        run("git", *arguments, cwd=checkout)
    install_and_use(f"git+file://{checkout}#subdirectory=bindings/python", checkout)
