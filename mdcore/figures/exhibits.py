"""One of the paper's figures or tables, with ours beside what was published."""

from typing import Any

import pandas as pd

from mdcore.experiments.outcome import Exhibit, Outcome
from mdcore.experiments.paper_tables import OPTIMUM
from mdcore.figures.blocks import Words, files_panel, sheet_panel, words_panel
from mdcore.figures.stage import Panel, chart_panel, still

_SMALLEST = "#6479ee38"


def before_computing(exhibit: Exhibit, hint: str) -> dict[str, Any] | None:
    if exhibit.published is None:
        return None
    return still([words_panel("hint", [Words(hint)], 6), _norms("Published", exhibit.published())])


def exhibit_figures(name: str, exhibit: Exhibit, outcome: Outcome) -> dict[str, Any]:
    findings = [(Words(strong=f.verdict), f.published, f.ours) for f in outcome.findings]
    span = 4 if len(outcome.charts) % 3 == 0 else 6
    panels = [chart_panel(chart, span) | {"tall": True} for chart in outcome.charts]
    panels.append(sheet_panel("findings", "", ["", "Published", "Ours"], findings))
    if exhibit.published:
        panels += [
            _norms("Ours, after a million steps", outcome.numbers["ours"]),
            _norms("Published", exhibit.published()),
            _norms("Ours, fast-forwarded", outcome.numbers["ours-fast-forward"]),
        ]
    files = {
        f"{part.replace('-', ' ').capitalize()} (CSV)": (
            f"{name}-{part}.csv",
            table.to_csv(index=table.index.name is not None),
        )
        for part, table in outcome.numbers.items()
    }
    lines = (line for chart in outcome.charts for line in chart.lines)
    key = dict.fromkeys(line.pen for line in lines if not line.guide and not line.marker)
    return still([*panels, files_panel(files)], [*key])


def _norms(title: str, table: pd.DataFrame) -> Panel:
    smallest = table.drop(index=OPTIMUM, errors="ignore").min()

    def cell(run: str, norm: str, value: float) -> Words:
        text = "–" if pd.isna(value) else f"{value:.3f}"
        marked = run != OPTIMUM and value == smallest[norm]
        return Words(strong=text, tint=_SMALLEST) if marked else Words(text)

    rows = [[run, *(cell(run, *entry) for entry in row.items())] for run, row in table.iterrows()]
    reading = "The smallest in each norm is marked."
    return sheet_panel(title, title, ["", *table.columns], rows, reading, 6)
