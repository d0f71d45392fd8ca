import copy

import pytest
import torch
from torch import nn

from mdcore.deep.optimizers import make_optimizer
from mdcore.deep.recipes import recipe
from mdcore.deep.training import Training
from tests import pictures


@pytest.mark.parametrize("method", ["sgd", "AdamW", "muon"])
def test_each_baseline_learns_under_its_own_defaults(method):
    settings = recipe(method=method, epochs=4, batch_size=20, precision="float32")
    result = Training(settings, pictures.made_up(), "cpu").run()
    assert result.epochs[-1].loss < 0.7 * result.epochs[0].loss
    assert settings.overrides().keys() == {"epochs", "batch_size", "precision"}


def test_a_baseline_has_no_p():
    with pytest.raises(ValueError, match="AdamW has no p"):
        recipe(method="adamw", p=3)


def test_muon_is_torchs_on_flattened_filters_with_adamw_for_the_rest():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 4, 2), nn.Embedding(3, 4), nn.Linear(4, 2))
    model.to(memory_format=torch.channels_last)
    filters, *rest = copy.deepcopy(model).parameters()
    twins = [nn.Parameter(filters.detach().reshape(4, 12)), *rest]
    ours = make_optimizer(recipe(method="muon", lr=0.1), model)
    theirs = [
        torch.optim.Muon(twins[:1], 0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 0.1, weight_decay=0.1),
    ]
    for _ in range(3):
        for w, twin in zip(model.parameters(), twins, strict=True):
            w.grad = torch.randn_like(w)
            twin.grad = w.grad.reshape(twin.shape).clone()
        for optimizer in (ours, *theirs):
            optimizer.step()
    for w, twin in zip(model.parameters(), twins, strict=True):
        assert torch.equal(w.reshape(twin.shape), twin)
