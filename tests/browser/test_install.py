import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from benchmarks.harness import server
from tests.browser.actions import column, settle


def test_a_wheel_serves_outside_the_checkout(browser, tmp_path):
    """The wheel is built from the source archive. It borrows dependencies and compiled loops."""
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path / "dist", root], check=True)
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", vars={"base": tmp_path / "env"})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [Path(paths["scripts"], "python"), "-m", "pip", "install", "--no-deps", "-I"]
    subprocess.run([*pip, *(tmp_path / "dist").glob("*.whl")], check=True, cwd=tmp_path)
    for compiled in root.glob("mdcore/**/*.nb[ic]"):  # Compiling them again takes two minutes.
        copy = Path(paths["purelib"], compiled.relative_to(root))
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(compiled, copy)
    with server([str(Path(paths["scripts"], "mdcore"))], tmp_path) as address:
        page = browser.new_page()
        page.goto(address)
        settle(page)
        assert column(page, "Max margin")[1] == "1.58114"
        assert page.get_by_role("button", name="Deploy").count() == 0  # The config came along.
        page.close()
