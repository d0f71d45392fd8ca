"""An optimizer of your own, raced against two others. It writes race.pdf."""

import matplotlib.pyplot as plt
import numpy as np
from lion import lion

import mdcore

X = np.random.default_rng(0).normal(size=(20, 40))
y = np.sign(X[:, :3].sum(axis=1))

rules = [lion, mdcore.Adam(epsilon=0), mdcore.Rule(mdcore.Potential(2), "nmd")]
runs = mdcore.descend_many(X, y, rules, steps=50_000)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
mdcore.plot.curves(runs, "margin_gap", left)
mdcore.plot.weights(runs, right, most=12)
figure.savefig("race.pdf")

gaps = {run.rule.label: run.history.margin_gap.iloc[-1] for run in runs}
for run in runs:
    print(f"{run.rule.label}: {gaps[run.rule.label]:.1%} short of the {run.rule.norm.name} margin")
