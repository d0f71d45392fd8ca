"""For a longer run: MDCORE_MONKEY_ACTIONS=2000 MDCORE_MONKEY_SEED=1 pytest this file."""

import os

from tests.browser.monkey import Monkey


def test_an_impatient_visitor_loses_nothing(slowly, line, tmp_path):
    page = slowly()
    monkey = Monkey(page, line, int(os.environ.get("MDCORE_MONKEY_SEED", "0")))
    try:
        monkey.run(int(os.environ.get("MDCORE_MONKEY_ACTIONS", "30")))
    finally:
        page.screenshot(path=tmp_path / "last.png")
        print(
            f"{len(monkey.log)} actions, seen in {tmp_path}. The last:", *monkey.log[-12:], sep="\n"
        )
