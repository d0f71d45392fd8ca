"""What can be tested of GPUs without one: on the meta device, and with made-up faults."""

import contextlib
import json
import re
import sys
from dataclasses import replace

import pytest
import torch

from mdcore import device_check
from mdcore._util import gpus
from mdcore.data.image_store import load_images
from mdcore.deep import capacity, hardware, training
from mdcore.deep.learner import Learner
from mdcore.deep.recipes import recipe
from mdcore.deep.training import Training
from tests import pictures
from tests.meta import META, LikeAGpu

CIFAR, CPU = pictures.made_up(train=40, test=10), torch.device("cpu")
QUICK = {"epochs": 2, "batch_size": 20}


@pytest.fixture
def on_meta(monkeypatch):
    monkeypatch.setattr(hardware, "choose_device", lambda _: META)
    monkeypatch.setattr(torch, "autocast", lambda *_: contextlib.nullcontext())


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
@pytest.mark.parametrize(
    "changes",
    [
        {"p": 1.1},
        {"p": 3, "beta": 2, "method": "nmd", "momentum": 0.9, "precision": "float16"},
        {"method": "sgd"},
        {"method": "adamw", "precision": "float16"},
        {"method": "muon"},
    ],
    ids=str,
)
def test_a_run_keeps_to_its_device_and_reads_only_to_report(
    changes, on_meta, monkeypatch, tmp_path
):
    settings = recipe(**QUICK, **changes)
    monkeypatch.setattr(training, "_REPORT_EVERY", float("inf"))
    with LikeAGpu() as gpu:
        first, second = Training(settings, CIFAR), Training(settings, CIFAR)
        before = gpu.reads
        first._fit(0)
        assert gpu.reads == before + 1  # the epoch's loss and accuracy
        first.run_epoch()
        first.save(tmp_path / "c")
        result = second.run(tmp_path / "c")
    assert (result.status, len(result.epochs), len(result.pruning)) == ("finished", 2, 8)


def test_the_stand_in_catches_a_tensor_left_on_the_host(on_meta):
    with LikeAGpu(), pytest.raises(RuntimeError, match="two devices"):
        run = Training(recipe(**QUICK), CIFAR)
        run.batches._mean = torch.zeros(3)
        run.run_epoch()


def test_a_batch_that_would_not_fit_late_in_the_run_is_refused_at_the_start(on_meta, tmp_path):
    images = load_images("imagenet", pictures.write(tmp_path, pictures.as_photographs()))
    sides = {"resolution": 32, "final_resolution": 128, "test_resolution": 32}
    settings = recipe("imagenet", "tests.own_models:pooled", batch_size=16, **sides)
    with LikeAGpu(room=5 * 3 * 128**2):
        with pytest.raises(ValueError, match=r"16 images at 128 × 128 .* set batch_size to 4\."):
            Training(settings, images)
        assert Training(replace(settings, batch_size=4), images).batches.size == 4
    with LikeAGpu(room=0), pytest.raises(ValueError, match="Nor do batches of 2"):
        Training(settings, images)


def test_on_a_cpu_the_activations_are_counted_against_the_memory(monkeypatch):
    """The paper's batch of this network keeps 7 GB."""
    settings = recipe("cifar10", "mobilenet_v2", "paper", precision="float32")
    monkeypatch.setattr(capacity, "_host_memory", lambda: 4e9)
    with pytest.raises(ValueError, match="set batch_size to 128"):
        capacity.check_batch(settings, 10, CPU, 512)


def test_a_float16_gradient_that_overflows_moves_nothing():
    learner = Learner(recipe("mnist", "mnist_fc", precision="float16"), 10, CPU)
    before = learner.model[1].weight.clone()
    learner.step(torch.full((2, 1, 28, 28), 1e3), torch.tensor([0, 1]), 0.1)
    assert torch.equal(learner.model[1].weight, before)
    assert learner.scaler.get_scale() == 2**15


def test_mps_gets_the_contiguous_layout(monkeypatch):
    assert hardware.choose_layout(torch.device("mps")) == torch.contiguous_format
    monkeypatch.setattr(hardware, "choose_layout", lambda _: torch.contiguous_format)
    run, seen = Training(recipe(**QUICK), CIFAR, "cpu"), []
    for layer in run.model:
        layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].is_contiguous()))
    run.run_epoch()
    assert seen and all(seen)


def test_a_compiled_run_has_the_same_checkpoint_or_says_what_failed(tmp_path):
    settings, graphs = recipe("cifar10", "tests.own_models:linear", **QUICK), []

    def recording(graph, _):
        graphs.append(graph)
        return graph

    def failing(*_):
        raise RuntimeError("No C++ compiler")

    with torch.compiler.set_stance(force_backend=recording):
        compiled = Training(settings, CIFAR, "cpu", compiled=True).run(tmp_path / "c")
    assert graphs and compiled == Training(settings, CIFAR, "cpu").run(tmp_path / "c")
    torch.compiler.reset()
    refused = pytest.raises(ValueError, match=r"No C\+\+ compiler.* without --compile")
    with torch.compiler.set_stance(force_backend=failing), refused:
        Training(settings, CIFAR, "cpu", compiled=True).run()


@pytest.fixture
def unusable_gpu(monkeypatch):
    """torch lists one that it cannot start."""
    monkeypatch.setattr(gpus, "listed", lambda: ["cuda:99"])
    gpus.survey.cache_clear()
    yield
    gpus.survey.cache_clear()


def test_a_listed_gpu_that_runs_nothing_does_not_count(unusable_gpu, caplog):
    assert (hardware.training_devices(), hardware.choose_device("auto")) == (["cpu"], CPU)
    assert re.search("cuda:99 cannot be used: .* the CPU", caplog.text)
    with pytest.raises(ValueError, match=r"cannot be used: .* mdcore check"):
        hardware.choose_device("cuda:99")


@pytest.fixture
def card(tmp_path, monkeypatch):
    def install(line):
        (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{line}'")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


@pytest.mark.skipif(sys.platform == "win32", reason="its nvidia-smi is a shell script")
@pytest.mark.parametrize(
    ("line", "built_for", "advice"),
    [
        ("NVIDIA RTX 4090, 8.9, 581.15", None, "CPU only.*whl/cu130"),
        ("NVIDIA RTX 4090, 8.9, 550.54.14", "13.0", "CUDA 13.0.*whl/cu126"),
        ("Tesla V100, 7.0, 580.65", "13.0", "whl/cu126"),
        ("NVIDIA H100, 9.0, 580.65", "13.0", "CUDA_VISIBLE_DEVICES"),
        ("No devices were found", None, "driver"),
    ],
)
def test_the_advice_fits_the_card(line, built_for, advice, card, monkeypatch):
    card(line)
    monkeypatch.setattr(torch.version, "cuda", built_for)
    assert re.search(advice, gpus.install_advice(), re.DOTALL)


def test_check_reports_each_device(mdcore, unusable_gpu, monkeypatch):
    monkeypatch.setattr(device_check, "_TIMED", 1e-3)
    code, out, _ = mdcore("check", "--json")
    cpu, gpu = json.loads(out)["devices"]
    assert (code, cpu["ok"], gpu["ok"], bool(gpu["fault"])) == (1, True, False, True)
    assert [check["name"] for check in cpu["checks"] if check["steps_per_second"] > 0] == [
        *("linear", "optimizer", "training")
    ]


def test_check_notices_wrong_gradients(monkeypatch):
    def faulty(*arguments):
        learner = Learner(*arguments)
        learner.model[0].weight.register_hook(lambda gradient: gradient.flip(0))
        return learner

    monkeypatch.setattr(device_check, "_TIMED", 1e-3)
    monkeypatch.setattr(device_check, "Learner", faulty)
    assert device_check._outcome("training", CPU).status == "failed"
