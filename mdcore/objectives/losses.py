"""The losses that have a name. An entry here puts one in scenes, commands and pages."""

from mdcore._util import checks
from mdcore.objectives.exponential import Exponential
from mdcore.objectives.hinge import Hinge
from mdcore.objectives.logistic import Logistic
from mdcore.objectives.loss import Loss
from mdcore.objectives.polynomial import Polynomial
from mdcore.objectives.square import Square

LOSSES = {loss.name: loss for loss in (Exponential(), Logistic(), Polynomial(), Square(), Hinge())}


def as_loss(loss: str | Loss) -> Loss:
    return loss if isinstance(loss, Loss) else LOSSES[checks.choice("loss", loss, LOSSES)]
