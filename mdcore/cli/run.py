"""`mdcore run`."""

import csv
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import mdcore
from mdcore.cli.progress import progress_bar

if TYPE_CHECKING:
    from mdcore import Rule, Run, Table

_TABLE, _RUN = "Table", "Run"
_SHOWN_WEIGHTS = 20


def _table(text: str, *flags: str) -> Any:
    return Option(*flags, help=text, rich_help_panel=_TABLE)


def _run(text: str, *flags: str) -> Any:
    return Option(*flags, help=text, rich_help_panel=_RUN)


def run(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, XLSX, Parquet or NPZ file.")],
    label: Annotated[str | None, _table("The label's column.")] = None,
    classes: Annotated[str | None, _table("Two classes as A,B. The first is +1.")] = None,
    features: Annotated[str | None, _table("Columns as A,B,… Default: all numbers.")] = None,
    intercept: Annotated[bool, _table("Add a column of ones.", "--intercept")] = False,
    scaling: Annotated[str, _table("none, standard or max.")] = "none",
    header: Annotated[bool | None, _table("Whether there is a header, if unclear.")] = None,
    decimal: Annotated[str | None, _table("The decimal mark, if unclear: . or ,")] = None,
    worksheet: Annotated[str | None, _table("The worksheet of an XLSX file.")] = None,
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
) -> None:
    """Run mirror descent on a table, and compare the result with the solved target."""
    rule = mdcore.Rule(mdcore.Potential(p, beta), method, step_size, decay, warm_start)
    if fast_forward is not None and (rule.normalized or loss in ("square", "hinge")):
        raise ValueError(
            "--fast-forward needs --method md and the exponential, logistic or polynomial loss."
        )
    with progress_bar() as bar:
        task = bar.add_task("Reading the table", total=None)
        table = mdcore.read_table(
            file,
            label,
            names(classes),
            names(features),
            intercept=intercept,
            scaling=scaling,
            header=header,
            decimal=decimal,
            worksheet=worksheet,
            regression=loss == "square",
        )
        bar.update(task, description="Taking steps", total=steps)
        (result,) = mdcore.descend_many(
            table.X,
            table.y,
            [rule],
            loss=loss,
            steps=steps,  # type: ignore[arg-type]  # so that 1e6 can be typed
            device=device,
            progress=lambda step: bar.update(task, completed=step),
        )
        if fast_forward is not None and result.status != "diverged":
            bar.add_task("Fast-forwarding", total=None)
            result = mdcore.fast_forward(result, fast_forward)
        bar.add_task("Solving the target", total=None)
        report = _report(table, result, rule)
    print(json.dumps(report, allow_nan=False) if as_json else _as_text(report))


def names(text: str | None) -> list[str] | None:
    return None if text is None else next(csv.reader([text], skipinitialspace=True), [])


def _report(table: "Table", run: "Run", rule: "Rule") -> dict[str, Any]:
    psi = rule.potential
    assert isinstance(psi, mdcore.Potential)
    notes, (X, y), loss = list(table.notes), (table.X, table.y), run.problem.loss
    target = max_margin = gap = separable = None
    try:
        if loss.regression:
            fit = mdcore.closest_fit(X, y, psi, run.w0)
            target, gap = fit.weights, fit.gap
        elif loss.decreasing:
            separable, best = True, mdcore.max_margin(X, y, psi.p)
            target, max_margin, gap = best.direction, best.margin, best.gap
            if not loss.exponential_tail:
                limit = rule.predict(loss).limit
                target = mdcore.regularized_direction(X, y, psi.p).direction if limit else None
    except mdcore.NotSeparableError as error:
        separable = False
        notes.append(str(error))
    except (mdcore.NoExactFitError, mdcore.UncertifiedError) as error:
        separable = None if loss.regression else True
        notes.append(str(error))
    columns = run.columns(target)
    last = {name: float(columns[name][-1]) for name in columns if name not in ("step", "phase")}
    return {
        "rows": len(table.y),
        "features": table.features,
        "label": table.label,
        "classes": table.classes,
        "p": psi.p,
        "beta": psi.beta,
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
        "notes": notes,
    }


def _as_text(report: dict[str, Any]) -> str:
    lines = [
        "{rows:,} rows; label {label!r}".format(**report),
        *report["notes"],
        "",
        "{method} with p = {p:g}, beta = {beta:g}, step size {step_size:g}: "
        "{status} after {steps:,} exact steps. {cause}".format(**report),
    ]
    for name in ("log10_step", "log_loss", "norm", "margin", "max_margin", "gap", "bregman"):
        if report.get(name) is not None:
            lines.append(f"  {name:<12}{report[name]:.6g}")
    weights, target = report["weights"], report["target"]
    largest = sorted(range(len(weights)), key=lambda j: -abs(weights[j]))[:_SHOWN_WEIGHTS]
    lines += ["", f"{'weight':>14}{'target':>14}  feature"]
    for j in sorted(largest):
        goal = f"{target[j]:.6g}" if target else "-"
        lines.append(f"{weights[j]:>14.6g}{goal:>14}  {report['features'][j]!r}")
    if len(weights) > len(largest):
        lines.append(f"These are the {len(largest)} largest of {len(weights):,}; --json gives all.")
    return "\n".join(lines)
