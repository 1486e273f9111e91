"""The demo, installed as users install it and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that uncommitted work is tested too."""
    copy = tmp_path_factory.mktemp("repository")
    listing = subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in listing.splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "--quiet"], ["add", "."], [*author, "commit", "--quiet", "--message", "Test"]):
        subprocess.run(["git", *command], cwd=copy, check=True)
    return copy


def test_demo_from_a_wheel_that_equals_the_install_from_git(repository, tmp_path):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository], check=True)
    installed = {}
    for name, source in (("wheel", next(tmp_path.glob("*.whl"))), ("git", f"git+{repository.as_uri()}")):
        subprocess.run(
            [*PIP, "install", "--no-deps", "--no-compile", "--target", tmp_path / name, source], check=True
        )
        files = (
            path for path in (tmp_path / name).rglob("*") if path.is_file() and "dist-info" not in str(path)
        )
        installed[name] = {path.relative_to(tmp_path / name): path.read_bytes() for path in files}
    assert installed["wheel"] == installed["git"]

    # Without `site`, the checkout's editable install is out of reach; the libraries are not.
    libraries = [entry for entry in sys.path if entry.endswith("site-packages")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path / "wheel"), *libraries])}
    command = [sys.executable, "-S", tmp_path / "wheel" / "bin" / "evoboard", "demo", "--json"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    report = json.loads(output)
    cart, ant, wall = report["controllers"]
    swing_up = report["swing_up"]
    assert all(each["board"] == each["simulator"] for each in (cart, ant, wall, swing_up))
    assert swing_up["balanced"] >= 0.9 * swing_up["cases"]
    assert swing_up["baseline"]["balanced"] == 0
    assert [each["board"]["hits"] for each in (cart, ant, wall)] == [20, 89, 56]
