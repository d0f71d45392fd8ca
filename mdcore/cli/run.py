"""`mdcore run`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import mdcore
from mdcore._util.spreadsheets import as_csv
from mdcore.cli import tables
from mdcore.cli.progress import progress_bar

if TYPE_CHECKING:
    from mdcore import Rule, Run, Table

_SHOWN_WEIGHTS = 20


def _run(text: str, *flags: str) -> Any:
    return Option(*flags, help=text, rich_help_panel="Run")


def run(
    file: Annotated[
        Path, typer.Argument(help="Text such as CSV; Excel, ARFF, LIBSVM, Parquet, NPZ.")
    ],
    label: tables.Label = None,
    classes: tables.Classes = None,
    features: tables.Features = None,
    intercept: Annotated[bool, tables.option("Add a column of ones.", "--intercept")] = False,
    scaling: Annotated[str, tables.option("none, standard or max.")] = "none",
    header: tables.Header = None,
    decimal: tables.Decimal = None,
    worksheet: tables.Worksheet = None,
    p: Annotated[float, _run("The norm, above 1.", "--p")] = 2.0,
    beta: Annotated[float | None, _run("The potential's degree. Default: p.")] = None,
    method: Annotated[str, _run("md or nmd.")] = "md",
    loss: Annotated[
        str, _run("exponential, logistic, polynomial, or square for regression.")
    ] = "exponential",
    step_size: Annotated[float | None, _run("η. Default: a stable one.")] = None,
    steps: Annotated[float, _run("The number of exact steps.")] = 1e6,
    decay: Annotated[float, _run("N-MD's λ.")] = 1.0,
    warm_start: Annotated[bool, _run("Start N-MD with MD steps.", "--warm-start")] = False,
    fast_forward: Annotated[float | None, _run("Go on to t = 10^this by the flow.")] = None,
    device: Annotated[str, _run("cpu, cuda, cuda:N or auto.")] = "cpu",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    exclude: tables.Exclude = None,
    one_hot: tables.OneHot = False,
    transpose: tables.Transpose = False,
    labels: tables.Labels = None,
    separator: tables.Separator = None,
    ranking: Annotated[Path | None, Option(help="A CSV file for all features, ranked.")] = None,
    schatten: Annotated[
        bool, _run("With many classes: take p of the singular values.", "--schatten")
    ] = False,
) -> None:
    """Run mirror descent on a table, and compare the result with the solved target."""
    psi = mdcore.Potential(p, beta)
    psi = mdcore.Potential(mdcore.Schatten(p), beta) if schatten else psi
    rule = mdcore.Rule(psi, method, step_size, decay, warm_start)
    if fast_forward is not None and (rule.normalized or loss == "hinge"):
        raise ValueError("--fast-forward needs --method md and a loss other than the hinge.")
    with progress_bar() as bar:
        task = bar.add_task("Reading the table", total=None)
        table = tables.read(
            file,
            classes,
            features,
            exclude,
            label=label,
            labels=labels,
            one_hot=one_hot,
            transpose=transpose,
            header=header,
            decimal=decimal,
            separator=separator,
            worksheet=worksheet,
            intercept=intercept,
            scaling=scaling,
            regression=loss == "square",
        )
        if schatten and not table.model.classes:
            raise ValueError("--schatten needs three or more classes. Add --classes all.")
        bar.update(task, description="Taking steps", total=steps)
        (result,) = mdcore.descend_many(
            table.X,
            table.y,
            [rule],
            loss=loss,
            model=table.model,
            steps=steps,  # type: ignore[arg-type]  # so that 1e6 can be typed
            device=device,
            progress=lambda step: bar.update(task, completed=step),
        )
        if fast_forward is not None and result.status != "diverged":
            bar.add_task("Fast-forwarding", total=None)
            result = mdcore.fast_forward(result, fast_forward)
        bar.add_task("Solving the target", total=None)
        report = _report(table, result, rule)
    if ranking:
        rows = [{"of": kind, **row} for kind, rows in report["ranking"].items() for row in rows]
        ranking.write_text(as_csv(rows), encoding="utf-8")
    print(json.dumps(report, allow_nan=False) if as_json else _as_text(report))


def _report(table: "Table", run: "Run", rule: "Rule") -> dict[str, Any]:
    from mdcore.ranking import weight_names
    from mdcore.solvers.many_classes import overlap

    psi = run.potential
    assert isinstance(psi, mdcore.Potential)
    notes, (X, y), loss = list(table.notes), (table.X, table.y), run.problem.loss
    target = max_margin = gap = separable = None
    try:
        if loss.regression:
            fit = mdcore.closest_fit(X, y, psi, run.w0)
            target, gap = fit.weights, fit.gap
        elif loss.decreasing:
            separable, best = True, mdcore.max_margin(X, y, psi.norm, model=table.model)
            target, max_margin, gap = best.direction, best.margin, best.gap
            if not loss.exponential_tail:
                limit = run.prediction.limit
                target = mdcore.regularized_direction(X, y, psi.p).direction if limit else None
    except mdcore.NotSeparableError as error:
        separable = False
        named = (
            error.overlapping
            and f"The data is not separable: {overlap(error.overlapping, table.classes or ())}."
        )
        notes.append(named or str(error))
    except (mdcore.NoExactFitError, mdcore.UncertifiedError) as error:
        separable = None if loss.regression or table.model.classes else True
        notes.append(str(error))
    columns = run.columns(target)
    last = {name: float(columns[name][-1]) for name in columns if name not in ("step", "phase")}
    reached = run.trace.weights[-1]
    reached = run.rule.norm.unit(reached) if loss.decreasing else reached
    names = weight_names(table.features, table.classes if table.model.classes else ())
    answers = {"run": reached} | ({} if target is None else {"target": target.ravel()})
    return {
        "rows": len(table.y),
        "features": table.features,
        "label": table.label,
        "classes": table.classes,
        "p": psi.p,
        "beta": psi.beta,
        "schatten": psi.norm.singular,
        "method": rule.method,
        "loss": run.problem.loss.name,
        "step_size": run.step_size,
        "steps": run.steps,
        "status": run.status,
        "cause": run.cause,
        "weights": run.weights.tolist(),
        **{name: value if math.isfinite(value) else None for name, value in last.items()},
        "separable": separable,
        "max_margin": max_margin,
        "gap": gap,
        "target": None if target is None else target.tolist(),
        "ranking": {
            kind: [*map(vars, mdcore.rank_features(weights, names))]
            for kind, weights in answers.items()
        },
        "notes": notes,
    }


def _as_text(report: dict[str, Any]) -> str:
    names = report["classes"] or ()
    classes = "; {!r} is +1 and {!r} is -1".format(*names) if len(names) == 2 else ""
    classes += f"; the classes {', '.join(map(repr, names))}" * (len(names) > 2)
    count = len(report["features"])
    lines = [
        "{rows:,} rows; label {label!r}".format(**report) + f"; {count:,} features{classes}",
        *report["notes"],
        "",
        "{method} with p = {p:g}, beta = {beta:g}, step size {step_size:g}: "
        "{status} after {steps:,} exact steps. {cause}".format(**report),
    ]
    for name in ("log10_step", "log_loss", "norm", "margin", "max_margin", "gap", "bregman"):
        if report.get(name) is not None:
            lines.append(f"  {name:<12}{report[name]:.6g}")
    for kind, rows in report["ranking"].items():
        lines += ["", f"The {kind} leans on", f"{'rank':>6}{'weight':>14}{'share':>9}  feature"]
        line = "{rank:>6}{weight:>14.6g}{share:>9.2%}  {feature!r}"
        lines += [line.format(**row) for row in rows[:_SHOWN_WEIGHTS]]
    if len(report["ranking"]["run"]) > _SHOWN_WEIGHTS:
        lines.append(f"These are the {_SHOWN_WEIGHTS} heaviest; --ranking FILE saves all.")
    return "\n".join(lines)
