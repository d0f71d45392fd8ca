"""The optimizer and the linear library, each in an environment with only its own dependencies."""

import subprocess
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.needs import needs

LINEAR = """
import mdcore
X, y = [[0.5, 1.5, 1], [-2.2, -1.2, 0]], [1, -1]
run = mdcore.fast_forward(mdcore.descend(X, y, mdcore.Potential(3), steps=10**4), 100)
assert run.columns(run.target)["margin_gap"][-1] < 1e-2
assert mdcore.descend(X, y, mdcore.Adam(), steps=9).status == "finished"
assert mdcore.closest_fit(X, y, mdcore.Hyperbolic()).gap < 1e-9
X, y = [[1.0] * 2000] * 1000, [1] * 1000
large = mdcore.descend(X, y, mdcore.Potential(), steps=1, device="auto")
assert large.status == "finished" and mdcore.available_devices() == ["cpu"]
"""
PLOT = LINEAR + "mdcore.plot.curves(run).figure.savefig('figure.pdf')"
OPTIMIZER = """
import torch
from mdcore.optim import MirrorDescent
w = torch.nn.Parameter(torch.tensor([3.0]))
w.sum().backward()
MirrorDescent([w], lr=5.0, p=3).step()
assert w.item() == 2
"""


def link(name, folder):
    """Put an installed package there, with all that it requires."""
    package = distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(package.locate_file(top))
    for required in map(Requirement, package.requires or []):
        if not required.marker or required.marker.evaluate({"extra": ""}):
            link(required.name, folder)


@pytest.mark.parametrize(
    ("packages", "program"),
    [("numba scipy", LINEAR), ("numba scipy matplotlib", PLOT), ("numpy torch", OPTIMIZER)],
    ids=["linear", "plot", "optimizer"],
)
def test_it_needs_nothing_else(packages, program, tmp_path):
    venv.create(tmp_path, symlinks=True)
    paths = sysconfig.get_paths("venv", vars={"base": tmp_path})
    Path(paths["purelib"], "mdcore.pth").write_text(str(Path(__file__).parents[1]))
    for name in packages.split():
        link(needs(name).__name__, Path(paths["purelib"]))
    alone = "import importlib.util as u; assert not any(map(u.find_spec, ['pandas', 'cvxpy']))"
    python = Path(paths["scripts"], "python")
    subprocess.run([python, "-I", "-c", alone + program], check=True, cwd=tmp_path)
