"""Gunasekar, Lee, Soudry and Srebro (2018): the geometry of the steps chooses the answer.

It writes gunasekar.pdf.
"""

import matplotlib.pyplot as plt
import numpy as np

import mdcore

random = np.random.default_rng(0)
X = random.normal(size=(6, 12))
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")

# In regression, mirror descent ends at the exact fit that is closest to its start, as its own
# potential measures it. Neither the step size nor the batches change that.
values, w0 = X @ random.uniform(size=12), np.full(12, 0.1)
distances, fits = [], []
for psi in (mdcore.Potential(2), mdcore.Potential(1.5), mdcore.ExponentiatedGradient()):
    closest = mdcore.closest_fit(X, values, psi, w0).weights
    for settings in ({"step_size": 0.002}, {"batch_size": 1, "order": "shuffled"}, {}):
        run = mdcore.descend(X, values, psi, loss="square", w0=w0, steps=200_000, **settings)
        distances.append(np.abs(run.weights - closest).max())
    fits.append(run)
mdcore.plot.weights(fits, left)
print(f"All nine runs end within {max(distances):.0e} of their closest fit.")

# In classification, steepest descent in any norm reaches the max margin of that norm.
y, norms = np.sign(values), [mdcore.Entrywise(p) for p in (1, 2, np.inf)]
runs = mdcore.descend_many(X, y, [*map(mdcore.SteepestDescent, norms)], steps=100_000)
mdcore.plot.curves(runs, "margin_gap", right)
figure.savefig("gunasekar.pdf")

best = np.array([mdcore.max_margin(X, y, norm).margin for norm in norms])
shares = np.array([[min(y * run.scores(X)) / norm(run.weights) for norm in norms] for run in runs])
shares /= best
print("Each run's share of the ℓ1, ℓ2 and ℓ∞ max margins:")
for run, row in zip(runs, shares, strict=True):
    print(f"  {run.rule.label}: {row.round(3)}")
