import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from mdcore.data.image_store import import_images, load_images
from mdcore.deep import weights
from mdcore.deep.recipes import recipe
from mdcore.deep.training import Training
from tests import own_models, pictures

CIFAR, MIXED = pictures.made_up(), "tests.own_models:Mixed"
QUICK = {"epochs": 2, "batch_size": 50, "precision": "float32"}


def test_statistics_and_pruning_cover_every_weight_matrix_once():
    run = Training(recipe("cifar10", MIXED, p=3, **QUICK), CIFAR, "cpu")
    result = run.run()
    assert {layer.name: layer.shape for layer in result.layers} == {
        "conv 1": (8, 96, 3),
        "embedding 2": (32, 8),
        "attention 3": (24, 8),
        "linear 4": (8, 8),
        "linear 5": (8, 8),
        "linear 6": (10, 256),
    }
    assert result.start.count == result.epochs[-1].weights.count == 2304 + 256 + 192 + 128 + 2560
    assert all(layer.start.l1 != layer.weights.l1 for layer in result.layers)
    with weights.pruned(run.model, 0.95):
        assert (run.model.attention.in_proj_weight == 0).any()


@pytest.mark.parametrize("method", ["md", "sgd", "adamw", "muon"])
def test_a_model_with_dropout_resumes_to_the_same_weights(method, tmp_path):
    settings, state = recipe("cifar10", MIXED, method=method, **QUICK), torch.get_rng_state()
    first, resumed, unbroken = (Training(settings, CIFAR, "cpu") for _ in range(3))
    first.run_epoch()
    first.save(tmp_path / "c")
    assert resumed.run(tmp_path / "c").start == unbroken.run().start
    for name, tensor in unbroken.model.state_dict().items():
        assert torch.equal(resumed.model.state_dict()[name], tensor), name
    assert torch.equal(torch.get_rng_state(), state)


def test_a_checkpoint_of_other_layers_is_refused(tmp_path, monkeypatch):
    settings = recipe("cifar10", "tests.own_models:linear", **QUICK)
    Training(settings, CIFAR, "cpu").save(tmp_path / "c")
    edited = own_models.linear(10).append(torch.nn.Tanh())
    monkeypatch.setattr(own_models, "linear", lambda: edited)
    with pytest.raises(ValueError, match="own_models:linear have changed"):
        Training(settings, CIFAR, "cpu").restore(tmp_path / "c")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("nets.py:wide", "as package.module:factory"),
        ("my nets:wide; rm", "as package.module:factory"),
        ("absent:wide", "Cannot import absent:wide .* No module named"),
        ("tests.own_models:wide", "no attribute 'wide'"),
        ("tests.own_models:instance", "must be a function or a class"),
        ("tests.own_models:broken", r"failed \(own_models.py, line \d+\): KeyError"),
        ("tests.own_models:forgetful", "must return a torch.nn.Module, not NoneType"),
        ("tests.own_models:seven_classes", r"shape \(2, 10\), not \(2, 7\)"),
        ("tests.own_models:for_other_images", r"cannot take images of shape \(2, 3, 32, 32\)"),
    ],
)
def test_a_faulty_model_gets_one_message(model, message):
    with pytest.raises(ValueError, match=message):
        Training(recipe("cifar10", model), CIFAR, "cpu")


def photographs(folder, prefix=""):
    """Two classes, one dark and one light, in many sizes and with no test folder."""
    random = np.random.RandomState(0)
    files = {
        f"{prefix}{name}/{k}.png": pictures.encoded(
            random.randint(low, low + 90, (40 + k, 70 - k, 3), np.uint8)
        )
        for name, low in (("Cats", 0), ("dogs", 160))
        for k in range(20)
    }
    return pictures.write(folder, files | {f"{prefix}Cats/notes.txt": b""})


@pytest.mark.parametrize("prefix", ["", "train/", "pets/all/"])
def test_a_folder_with_no_test_images_has_a_fifth_held_out(prefix, tmp_path):
    images = load_images("folder", photographs(tmp_path, prefix))
    assert (images.classes, images.test.labels.tolist()) == (("cats", "dogs"), [0] * 4 + [1] * 4)
    assert len({*images.train.items, *images.test.items}) == 40
    assert "held out" in images.notes[0] and ".txt" in images.notes[1]


def test_the_command_trains_a_model_beside_it_on_any_folder(mdcore, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "nowhere")  # so that the path is put back afterwards
    Path("my_nets.py").write_text("from tests.own_models import Mixed as wide")
    photographs(tmp_path / "pets")
    options = ["--model", "my_nets:wide", "--data", "pets", "--p", 3, "--set", "resolution=20"]
    code, out, err = mdcore("train", *options, "--json")
    report = json.loads(out)
    assert (code, report["dataset"], report["test_accuracy"]) == (0, "folder", 1)
    assert "held out" in err and ":" not in Path(report["result"]).name
    code, _, err = mdcore("train", *options, "--dataset", "cifar10")
    assert code == 2 and "no training images" in err


def test_a_stored_folder_trains_our_networks_or_says_why_not(home, tmp_path):
    import_images("folder", photographs(tmp_path / "pets"))
    settings, images = recipe("folder", "small", epochs=1), load_images("folder")
    assert Training(settings, images, "cpu").run().status == "finished"
    with pytest.raises(ValueError, match=r"small cannot take images of shape \(2, 3, 8, 8\)"):
        Training(replace(settings, resolution=8), images, "cpu")
