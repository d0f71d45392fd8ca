"""One of the paper's figures or tables, with ours beside what was published."""

import pandas as pd

from mdcore.experiments.outcome import Exhibit, Outcome
from mdcore.experiments.paper_tables import OPTIMUM
from mdcore.figures.blocks import Words, files_panel, sheet_panel
from mdcore.figures.payload import Panel, Stage
from mdcore.figures.stage import chart_panel, still

_SMALLEST = "#6479ee38"
_TINTS = {"Agrees": "#109a7a28", "Differs": "#e0601630"}


def before_computing(exhibit: Exhibit) -> Stage | None:
    return still([_norms("Published", exhibit.published())]) if exhibit.published else None


def claims_figure(claims: pd.DataFrame) -> Stage:
    rows = [(where, claim, _verdict(verdict)) for where, claim, verdict in claims.to_numpy()]
    counts = ", ".join(
        f"{verdict}: {count}" for verdict, count in claims["Verdict"].value_counts().items()
    )
    reading = (
        f"{counts}. Recorded by mdcore reproduce, with seed 0. Choose one above for our numbers."
    )
    return still(
        [sheet_panel("claims", "Every claim, and our verdict", [*claims.columns], rows, reading)]
    )


def _verdict(verdict: str) -> Words:
    return Words(strong=verdict, tint=_TINTS.get(verdict, ""))


def exhibit_figures(name: str, exhibit: Exhibit, outcome: Outcome) -> Stage:
    findings = [(_verdict(f.verdict), f.published, f.ours) for f in outcome.findings]
    span = 4 if len(outcome.charts) % 3 == 0 else 6
    panels = [chart_panel(chart, span) for chart in outcome.charts]
    panels.append(sheet_panel("findings", "", ["", "Published", "Ours"], findings))
    if exhibit.published:
        panels += [
            _norms("Ours, after a million steps", outcome.numbers["ours"]),
            _norms("Published", exhibit.published()),
            _norms("Ours, fast-forwarded to the limit", outcome.numbers["ours-fast-forward"]),
        ]
    files = {
        f"{part.replace('-', ' ').capitalize()} (CSV)": (
            f"{name}-{part}.csv",
            table.to_csv(index=table.index.name is not None),
        )
        for part, table in outcome.numbers.items()
    }
    return still([*panels, files_panel(files)])


def _norms(title: str, table: pd.DataFrame) -> Panel:
    smallest = table.drop(index=OPTIMUM, errors="ignore").min()

    def cell(run: str, norm: str, value: float) -> Words:
        text = "–" if pd.isna(value) else f"{value:.3f}"
        marked = run != OPTIMUM and value == smallest[norm]
        return Words(strong=text, tint=_SMALLEST) if marked else Words(text)

    rows = [[run, *(cell(run, *entry) for entry in row.items())] for run, row in table.iterrows()]
    reading = "The smallest in each norm is marked."
    return sheet_panel(title, title, ["", *table.columns], rows, reading, 6)
