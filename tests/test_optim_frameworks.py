"""L = w² at w = 1 with lr 0.1: a normalized step must end at 1 − 0.1 · 2/1 = 0.8."""

import copy

import pytest
import torch
from torch.distributed.checkpoint.state_dict import get_optimizer_state_dict

from mdcore.optim import MirrorDescent
from tests.needs import needs

SCALES = torch.tensor([0.2, 0.6, 1.2, 2.0])  # of each batch's loss; their mean is 1


def one_weight(**options):
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.ones_(model.weight)
    return model, MirrorDescent(model.parameters(), 0.1, **{"normalized": True} | options)


def test_accumulation_by_hand_passes_over_an_overflow():
    model, optimizer = one_weight()
    optimizer.record_loss(torch.inf)
    for scale in SCALES:
        loss = scale * model.weight.square().sum()
        (loss / len(SCALES)).backward()
        optimizer.record_loss(loss)
    optimizer.step()
    assert model.weight.item() == pytest.approx(0.8)
    for unrecorded in (optimizer, copy.deepcopy(optimizer)):
        with pytest.raises(ValueError, match="needs the loss"):
            unrecorded.step()


def test_accumulation_in_lightning(tmp_path):
    lightning = needs("lightning")  # A bare training machine has neither framework.

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model, self.optimizer = one_weight()

        def training_step(self, scale):
            loss = scale * self.model.weight.square().sum()
            self.optimizers().optimizer.record_loss(loss)
            return loss

        def configure_optimizers(self):
            return self.optimizer

    quiet = {"barebones": True, "accelerator": "cpu", "default_root_dir": tmp_path}
    trainer = lightning.Trainer(max_epochs=1, accumulate_grad_batches=4, **quiet)
    trainer.fit(module := Module(), torch.utils.data.DataLoader(SCALES, batch_size=None))
    assert module.model.weight.item() == pytest.approx(0.8)


def test_accumulation_in_accelerate():
    accelerator = needs("accelerate").Accelerator(cpu=True, gradient_accumulation_steps=4)
    model, optimizer = accelerator.prepare(*one_weight())
    for scale in SCALES:
        with accelerator.accumulate(model):
            accelerator.backward(loss := scale * model.weight.square().sum())
            optimizer.optimizer.record_loss(accelerator.reduce(loss.detach(), "mean"))
            optimizer.step()
            optimizer.zero_grad()
    assert model.weight.item() == pytest.approx(0.8)


@pytest.mark.parametrize("p", [2, 3])
def test_training_goes_on_from_a_checkpoint_of_sgd(p):
    model, optimizer = one_weight(p=p, normalized=False)
    sgd = torch.optim.SGD(model.parameters(), 0.05, momentum=0.5)
    model.weight.grad = torch.full((1, 1), 2.0)
    sgd.step()
    optimizer.load_state_dict(sgd.state_dict())
    optimizer.step()
    assert model.weight.item() == pytest.approx((0.9 ** (p - 1) - 0.05 * 3) ** (1 / (p - 1)))
    for other in (torch.optim.AdamW(model.parameters()), torch.optim.Muon(model.parameters())):
        with pytest.raises(ValueError, match="Load the model's weights alone"):
            optimizer.load_state_dict(other.state_dict())


def test_the_distributed_state_dict_of_a_new_normalized_optimizer():
    model, optimizer = one_weight(p=3)
    (group,) = get_optimizer_state_dict(model, optimizer)["param_groups"]
    assert (group["t"], group["lr"], model.weight.item()) == (0, 0.1, 1)
