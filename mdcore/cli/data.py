"""`mdcore data`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from mdcore.cli.progress import stages

data = typer.Typer(help="List, download or import image data sets.")


@data.callback(invoke_without_command=True)
def overview(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_()


@data.command("list")
def list_() -> None:
    """Show what this machine holds."""
    from mdcore._util.paths import home
    from mdcore.data.image_store import stored
    from mdcore.data.images.datasets import DATASETS

    for dataset in DATASETS:
        print(f"{dataset:<10}{stored(dataset) or 'not here'}")
    print(f"Stored in {home() / 'data'}. Add a set with mdcore data fetch or mdcore data import.")


@data.command()
def fetch(
    datasets: Annotated[list[str], Argument(help="cifar10, mnist or both.")],
) -> None:
    """Download data sets ahead of time. They replace imported copies."""
    from mdcore.data.image_store import fetch_images

    for dataset in datasets:
        with stages("Connecting") as progress:
            images = fetch_images(dataset, progress)
        print(f"Stored {images.record()}.")


@data.command("import")
def import_(
    dataset: Annotated[str, Argument(help="cifar10, mnist, imagenet or folder.")],
    path: Annotated[Path, Argument(help="A folder or an archive.")],
) -> None:
    """Import the official archives, torchvision's folder, Parquet, IDX or class folders."""
    from mdcore.data.image_store import import_images

    with stages("Reading") as progress:
        images = import_images(dataset, path, progress)
    print(f"Stored {images.record()}.", *images.notes, sep="\n")
