"""The training loop."""

import math
import platform
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

import mdcore
from mdcore.data.images import Images
from mdcore.deep import hardware, weights
from mdcore.deep.batches import Batches
from mdcore.deep.catalog import build_model
from mdcore.deep.checkpoints import Checkpoint, UnusableCheckpointError
from mdcore.deep.recipes import Settings, recipe
from mdcore.deep.results import PRUNED_SHARES, Epoch, Pruned, Result, rounded
from mdcore.optim import MirrorDescent

_REPORT_EVERY = 0.25  # seconds
_LOST = 10  # A run that ends at this many times the loss of guessing has diverged.


@dataclass(frozen=True)
class Progress:
    """`done` is in epochs. Loss and accuracy are this epoch's so far."""

    done: float
    loss: float | None
    train_accuracy: float | None
    test_accuracy: float | None
    phase: str

    def describe(self, epochs: int) -> str:
        loss = self.phase if self.loss is None else f"loss {self.loss:.3g}"
        tested = "" if self.test_accuracy is None else f", test {self.test_accuracy:.1%}"
        return f"Epoch {math.ceil(self.done)}/{epochs}, {loss}{tested}"


class Training:
    """One run, an epoch at a time. `progress` is called several times a second, and may raise."""

    def __init__(
        self,
        settings: Settings,
        images: Images,
        device: str = "auto",
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        if images.dataset != settings.dataset:
            raise ValueError(f"The settings are for {settings.dataset}, not {images.dataset}.")
        self.settings, self.device = settings, hardware.choose_device(device)
        self.precision = hardware.choose_precision(settings.precision, self.device)
        images = images.subset(settings.train_images, settings.test_images, settings.subset_seed)
        self.data = images.record()
        self.batches = Batches(images, settings, self.device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            self.model = build_model(settings.model, settings.dataset, len(images.classes))
        self.model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizer = MirrorDescent(
            self.model.parameters(),
            settings.lr,
            settings.p,
            settings.beta,
            normalized=settings.method == "nmd",
            decay=settings.decay if settings.decay_clock == "step" else 0.0,
            min_loss=settings.min_loss,
            momentum=settings.momentum,
            weight_decay=settings.weight_decay,
        )
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == "float16")
        self.epochs: list[Epoch] = []
        self.cause = ""  # why the run diverged
        self._progress, self._reported = progress, 0.0
        if self.device.type == "cuda":
            torch.backends.cudnn.benchmark = True

    @property
    def name(self) -> str:
        return self.settings.name(self.data.fingerprint)

    @property
    def over(self) -> bool:
        return bool(self.cause) or len(self.epochs) >= self.settings.epochs

    def run_epoch(self) -> None:
        """If this is interrupted, go on from a checkpoint: the weights are then mid-epoch."""
        begun, number = time.perf_counter(), len(self.epochs) + 1
        loss, accuracy = self._fit(number - 1)
        finite = math.isfinite(loss) and all(w.isfinite().all() for w in self.model.parameters())
        test_loss, test_accuracy = self._test(number, "testing") if finite else (math.nan, 0.0)
        if not math.isfinite(test_loss):
            self.cause = f"The loss or the weights overflowed in epoch {number}. Lower lr."
            return
        sizes = weights.magnitudes(weights.weight_layers(self.model).values(), self.settings.p)
        fit, test = (rounded(loss), rounded(accuracy)), (rounded(test_loss), rounded(test_accuracy))
        self.epochs.append(Epoch(number, *fit, *test, rounded(time.perf_counter() - begun), sizes))
        if self.over and loss > _LOST * math.log(self.data.classes):
            self.cause = f"The loss ended at {loss:.3g}, far above that of guessing. Lower lr."

    def _fit(self, epoch: int) -> tuple[float, float]:
        settings, steps = self.settings, self.batches.steps
        by_epoch = settings.method == "nmd" and settings.decay_clock == "epoch"
        slowing = math.sqrt(1 + settings.decay * epoch) if by_epoch else 1.0
        totals = torch.zeros(2, device=self.device)
        self.model.train()
        for step, (x, y) in enumerate(self.batches.train(epoch), 1):
            rate = settings.rate((epoch + (step - 0.5) / steps) / settings.epochs)
            self.optimizer.param_groups[0]["lr"] = rate / slowing
            logits = self._logits(x)
            loss = cross_entropy(logits, y, label_smoothing=settings.label_smoothing)
            self.optimizer.zero_grad()
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimizer, loss=loss.detach())
            self.scaler.update()
            totals += torch.stack([loss.detach(), (logits.argmax(1) == y).float().mean()])
            if self._due():
                mean_loss, accuracy = (totals / step).tolist()
                if not math.isfinite(mean_loss):
                    break
                self._report(epoch + step / steps, "training", mean_loss, accuracy)
        mean_loss, accuracy = (totals / steps).tolist()
        return mean_loss, accuracy

    @torch.no_grad()
    def _test(self, done: float, phase: str) -> tuple[float, float]:
        self.model.eval()
        totals = torch.zeros(2, device=self.device)
        for x, y in self.batches.test():
            logits = self._logits(x)
            if self.settings.mirror_test:
                logits = (logits + self._logits(x.flip(3))) / 2
            loss = cross_entropy(logits, y, reduction="sum")
            totals += torch.stack([loss, (logits.argmax(1) == y).float().sum()])
            if self._due():
                self._report(done, phase)
        total_loss, correct = totals.tolist()
        return total_loss / self.data.test, correct / self.data.test

    def _logits(self, x: Tensor) -> Tensor:
        if self.precision == "float32":
            return self.model(x)
        with torch.autocast(self.device.type, getattr(torch, self.precision)):
            return self.model(x).float()

    def _due(self) -> bool:
        return time.monotonic() >= self._reported + _REPORT_EVERY

    def _report(
        self, done: float, phase: str, loss: float | None = None, accuracy: float | None = None
    ) -> None:
        if self._progress:
            tested = self.epochs[-1].test_accuracy if self.epochs else None
            self._progress(Progress(done, loss, accuracy, tested, phase))
        self._reported = time.monotonic()

    def result(self) -> Result:
        """Once the run is over: describe the layers, and test the network under pruning."""
        pruning = []
        for share in () if self.cause else PRUNED_SHARES:
            with weights.pruned(self.model, share):
                pruning.append(Pruned(share, rounded(self._test(len(self.epochs), "pruning")[1])))
        return Result(
            settings=self.settings,
            data=self.data,
            status="diverged" if self.cause else "finished",
            cause=self.cause,
            command=self.settings.command(),
            device=hardware.describe(self.device),
            precision=self.precision,
            versions={
                "mdcore": mdcore.__version__,
                "python": platform.python_version(),
                "torch": str(torch.__version__),
                "numpy": np.__version__,
            },
            parameters=sum(w.numel() for w in self.model.parameters()),
            epochs=tuple(self.epochs),
            layers=() if self.cause else weights.layer_statistics(self.model, self.settings.p),
            pruning=tuple(pruning),
        )

    def save(self, path: Path) -> None:
        """Between epochs. A run that is over keeps its weights but not the optimizer's state."""
        optimizer = self.optimizer.state_dict()
        run = {
            "settings": asdict(self.settings),
            "fingerprint": self.data.fingerprint,
            "epochs": [asdict(epoch) for epoch in self.epochs],
            "cause": self.cause,
            "scaler": self.scaler.state_dict(),
        }
        kept = {**optimizer, "state": {}} if self.over else optimizer
        Checkpoint(self.model.state_dict(), kept, run).save(path)

    def restore(self, path: Path) -> None:
        stored = Checkpoint.load(path)
        run = stored.run
        if (Settings(**run["settings"]), run["fingerprint"]) != (
            self.settings,
            self.data.fingerprint,
        ):
            raise UnusableCheckpointError(
                f"{path.name} is a checkpoint of other settings or other data."
            )
        self.model.load_state_dict(stored.model)
        self.optimizer.load_state_dict(stored.optimizer)
        if run["scaler"]:
            self.scaler.load_state_dict(run["scaler"])
        self.epochs, self.cause = [Epoch.from_dict(e) for e in run["epochs"]], run["cause"]

    def run(self, checkpoint: Path | None = None) -> Result:
        """Train to the end, from `checkpoint` if it exists, and save it after each epoch."""
        if checkpoint and checkpoint.exists():
            self.restore(checkpoint)
        while not self.over:
            self.run_epoch()
            if checkpoint:
                self.save(checkpoint)
        return self.result()


def measure_speed(model: str, images: Images, device: str) -> tuple[float, float]:
    """Seconds to train on one image, and to test one, from a few seconds of each."""
    # A CPU needs seconds for one full batch of a large network, and a job may be waiting.
    on_cpu = 128 if model == "small" or images.dataset == "mnist" else 8 if images.streamed else 32
    size, batches = (on_cpu, 1) if device == "cpu" else (256, 8)
    few = {"batch_size": size, "train_images": max(size * batches, len(images.classes))}
    settings = recipe(images.dataset, model, p=3, test_images=size * batches, **few)
    run = Training(replace(settings, mirror_test=False), images, device)

    def seconds(work: Callable[[], object]) -> float:
        work()  # The first call chooses kernels and allocates.
        begun, calls = time.perf_counter(), 0
        while (spent := time.perf_counter() - begun) < 0.7:
            work()
            calls += 1
        return spent / calls

    trained = run.batches.steps * run.batches.size
    return seconds(lambda: run._fit(0)) / trained, seconds(lambda: run._test(0, "")) / run.data.test
