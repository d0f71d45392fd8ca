"""`mdcore lessons`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mdcore.cli import settings as options

lessons = typer.Typer(help="Work on lessons of your own.", no_args_is_help=True)


@lessons.command()
def check(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Of lessons.")],
    as_json: options.AsJson = False,
) -> None:
    """Read each lesson and run its scenes. Exits with 1 if one has a fault."""
    from mdcore.lessons.checking import faults_of
    from mdcore.lessons.course import lesson_files
    from mdcore.scenes.plugins import load_offered

    if not (files := lesson_files(folder)):
        raise ValueError(f"{folder} has no lesson. A lesson's file ends in .md.")
    load_offered()
    faults = {}
    for path in files:
        faults[path.name] = [*faults_of(path)]
        if not as_json:
            print(*faults[path.name] or [f"{path.name}: no faults."], sep="\n", flush=True)
    if as_json:
        print(json.dumps({"ok": not any(faults.values()), "faults": faults}))
    raise typer.Exit(int(any(faults.values())))
