"""Charts of trained networks: histograms of |w|, training curves and pruning."""

from collections.abc import Mapping, Sequence

import numpy as np

from mdcore.deep.comparison import Column
from mdcore.deep.results import BINS, Magnitudes, Result
from mdcore.figures.chart import Axis, Chart, Line
from mdcore.figures.style import Pen, colour
from mdcore.spreadsheets import as_csv

_NORMALIZED_DASH, _OTHER_BETA_DASH = (12, 3, 2, 3), (4, 2)


def pen(column: Column) -> Pen:
    dash = _NORMALIZED_DASH * (column.method == "nmd") + _OTHER_BETA_DASH * (
        column.beta != column.p
    )
    return Pen(str(column), colour(column.p), dash, f"{column.p:g}")


def _steps(column: Column, sizes: Magnitudes, heights: np.ndarray, log: bool) -> Line:
    edges = np.linspace(0, sizes.edge, BINS + 1)
    shown = np.where(heights > 0, heights, np.nan) if log else heights
    return Line(pen(column), edges, np.append(shown, shown[-1]), histogram=True)


def histogram(column: Column, sizes: Magnitudes, log: bool) -> Chart:
    """As in the paper's Figure 6: each has its own axes."""
    cropped = sizes.count - sum(sizes.histogram)
    return Chart(
        f"weights-{column.method}-p{column.p:g}-beta{column.beta:g}",
        f"{column}: largest |w| {sizes.max:.3g}",
        f"Median {sizes.median:.3g}. The largest {cropped:,} of {sizes.count:,} are cropped.",
        Axis("|w|", limits=(0, sizes.edge)),
        Axis("Weights in the bin", log),
        [_steps(column, sizes, np.array(sizes.histogram, float), log)],
    )


def overlaid(histograms: dict[Column, Magnitudes], log: bool) -> Chart:
    """As densities, since the bins differ in width."""
    lines = [
        _steps(column, s, np.array(s.histogram) / s.count / (s.edge / BINS), log)
        for column, s in histograms.items()
    ]
    largest = "; ".join(f"{s.max:.3g} at {column}" for column, s in histograms.items())
    reading = f"Each tail is cropped. The largest |w| is {largest}."
    return Chart(
        "weights", "Sizes of the weights", reading, Axis("|w|"), Axis("Density", log), lines
    )


def histograms_csv(
    histograms: dict[Column, Magnitudes], about: Mapping[str, object] | None = None
) -> str:
    """`about` gives further columns, which say whose weights these are."""
    rows = []
    for column, sizes in histograms.items():
        edges = [f"{edge:.6g}" for edge in np.linspace(0, sizes.edge, BINS + 1)]
        rows += [
            {**column._asdict(), "from": low, "to": high, "weights": count, "largest": sizes.max}
            | dict(about or {})
            for low, high, count in zip(edges, edges[1:], sizes.histogram, strict=False)
        ]
    return as_csv(rows)


def _averaged(runs: Sequence[Result]) -> Sequence[Result]:
    """The seeds that finished, or failing that the run that got furthest."""
    finished = [run for run in runs if run.status == "finished"]
    return finished or [max(runs, key=lambda run: len(run.epochs))]


def curves(runs: dict[Column, list[Result]], data: str) -> list[Chart]:
    """Means over the seeds. `data` is the title of the data set."""

    def lines(name: str, scale: float) -> list[Line]:
        means = {
            column: np.mean(
                [[getattr(e, name) for e in r.epochs] for r in _averaged(seeds)], axis=0
            )
            for column, seeds in runs.items()
        }
        return [Line(pen(c), np.arange(1.0, len(y) + 1), scale * y) for c, y in means.items()]

    epoch, percent = Axis("Epoch"), Axis("Test accuracy, %")
    return [
        Chart(
            "training-loss",
            "Training loss",
            "The mean over each epoch's batches. N-MD, if there is any, is dashed.",
            epoch,
            Axis("Loss", log=True),
            lines("loss", 1),
        ),
        Chart(
            "test-accuracy",
            f"Accuracy on {data}",
            "After each epoch. The table has the last.",
            epoch,
            percent,
            lines("test_accuracy", 100),
        ),
        Chart(
            "pruning",
            f"Pruned, on {data}",
            "The smallest weights of the whole network are set to 0, with no retraining.",
            Axis("Weights removed, %"),
            percent,
            [line for column, seeds in runs.items() for line in _pruned(column, seeds)],
        ),
    ]


def _pruned(column: Column, runs: Sequence[Result]) -> list[Line]:
    levels: dict[float, list[float]] = {}
    for run in runs:
        if run.test_accuracy is not None:
            for share, accuracy in [
                (0, run.test_accuracy),
                *(vars(x).values() for x in run.pruning),
            ]:
                levels.setdefault(share, []).append(accuracy)
    shares = sorted(levels)
    means = np.array([np.mean(levels[share]) for share in shares])
    return [Line(pen(column), 100 * np.array(shares), 100 * means)] if shares else []
