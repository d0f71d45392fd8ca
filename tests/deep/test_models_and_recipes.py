import shlex
from dataclasses import replace

import pytest
import torch

from mdcore.cli.settings import overrides
from mdcore.data.images.datasets import DATASETS
from mdcore.deep.catalog import build_model
from mdcore.deep.recipes import OVERRIDABLE, recipe


@pytest.mark.parametrize(
    ("name", "dataset", "count"),
    [
        ("VGG-11", "cifar10", 9_231_114),
        ("ResNet-18", "cifar10", 11_173_962),
        ("MobileNet-v2", "cifar10", 2_296_922),
        ("RegNetX-200MF", "cifar10", 2_321_946),
        ("resnet18", "imagenet", 11_689_512),
        ("mobilenet_v2", "imagenet", 3_504_872),
        ("mnist_fc", "mnist", 785 * 300 + 301 * 10),
        ("mnist_conv", "mnist", 10 * 32 + 289 * 32 + 2 * 64 + 801 * 64 + 65 * 10),
    ],
)
def test_parameter_counts(name, dataset, count):
    assert sum(w.numel() for w in build_model(name, dataset).parameters()) == count


@pytest.mark.parametrize(
    ("name", "dataset"), [(name, d) for d, spec in DATASETS.items() for name in spec.models]
)
def test_every_parameter_gets_a_gradient(name, dataset):
    model, (size, _, channels) = build_model(name, dataset, 7), DATASETS[dataset].shape
    logits = model(torch.randn(2, channels, size, size))
    logits.square().sum().backward()
    assert logits.shape == (2, 7)
    assert all(w.grad is not None for w in model.parameters())


def test_the_papers_schedules():
    cifar, dense = recipe("cifar10", "vgg11", "paper"), recipe("mnist", "mnist_fc", "paper")
    assert [cifar.rate(epoch / 400) for epoch in (0, 2.5, 5, 202.5, 400)] == pytest.approx(
        [0, 0.05, 0.1, 0.05, 0]
    )
    assert [dense.rate(epoch / 200) for epoch in (119.9, 120, 150, 199)] == pytest.approx(
        [0.1, 0.02, 0.004, 0.0008]
    )
    assert (cifar.momentum, cifar.weight_decay, cifar.label_smoothing) == (0, 0, 0)


def test_the_command_gives_the_settings_back():
    changes = {
        "beta": 2.5,
        "milestones": (0.5,),
        "flip": True,
        "min_loss": 1e-7,
        "schedule": "steps",
    }
    for settings in (
        recipe("mnist", None, None, p=3, **changes),
        recipe("mnist", "mnist_fc", "paper", milestones=(), p=3),
        recipe("mnist", "mnist_fc", "paper", milestones=(0.1, 0.2), p=3),
    ):
        words = shlex.split(settings.command())
        values = overrides([word for word in words if "=" in word], p=3)
        assert recipe("mnist", settings.model, settings.recipe, **values) == settings


@pytest.mark.parametrize("name", OVERRIDABLE)
def test_every_setting_is_checked(name):
    with pytest.raises(ValueError, match=f"(?i){name.rstrip('s')}"):
        replace(recipe(), **{name: "nonsense"})


def test_unknown_names_list_the_known():
    with pytest.raises(ValueError, match="model for mnist must be one of small, mnist_fc"):
        recipe("mnist", "vgg11")
    with pytest.raises(ValueError, match=r"one of p, beta, .* not 'speed'"):
        recipe(speed=3)
