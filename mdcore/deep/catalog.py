"""The networks by name. Listing them does not load torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from mdcore import checks
from mdcore.data.images import DATASETS

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Model:
    title: str
    datasets: tuple[str, ...]


# Each name is a function in networks.py.
MODELS = {
    "small": Model("Small", ("cifar10", "mnist")),
    "vgg11": Model("VGG-11", ("cifar10",)),
    "resnet18": Model("ResNet-18", ("cifar10", "imagenet")),
    "mobilenet_v2": Model("MobileNet-v2", ("cifar10", "imagenet")),
    "regnetx_200mf": Model("RegNetX-200MF", ("cifar10",)),
    "mnist_fc": Model("Fully connected", ("mnist",)),
    "mnist_conv": Model("Convolutional", ("mnist",)),
}


def models_for(dataset: str) -> list[str]:
    return [name for name, model in MODELS.items() if dataset in model.datasets]


def build_model(name: str, dataset: str = "cifar10", classes: int | None = None) -> "nn.Module":
    """A newly initialized network, in its variant for that data set's images."""
    from mdcore.deep import networks

    dataset = checks.spelled("dataset", dataset, DATASETS)
    name = checks.spelled(f"The model for {dataset}", name, models_for(dataset))
    spec = DATASETS[dataset]
    return getattr(networks, name)(classes or len(spec.classes) or 1000, len(spec.mean), spec.size)
