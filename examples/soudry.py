"""Soudry, Hoffer, Nacson, Gunasekar and Srebro (2018). It writes soudry.pdf.

On separable data, gradient descent on the logistic loss turns towards the hard-margin SVM. The loss
falls like 1/t, but the norm grows only like log t, and the margin's gap closes like 1/log t.
"""

import matplotlib.pyplot as plt
import numpy as np

import mdcore

# Two support points decide the margin. Twelve others lie further out.
others = np.random.default_rng(0).uniform(1.2, 3, size=(12, 2))
y = np.resize([1.0, -1.0], 14)
X = y[:, None] * np.vstack([[0.3, 1.2], [2.0, -0.2], others])

run = mdcore.descend(X, y, mdcore.Potential(2), loss="logistic", steps=10**6)
far = mdcore.fast_forward(run, log10_steps=100)

figure, axes = plt.subplots(1, 4, figsize=(13, 3.2), layout="constrained")
mdcore.plot.board(run, axes[0])
mdcore.plot.curves(run, "loss", axes[1])
mdcore.plot.curves(far, "norm", axes[2])
mdcore.plot.curves(far, "margin_gap", axes[3])
figure.savefig("soudry.pdf")

# If the rates are right, each of these columns settles. The second tends to 1.
rows = far.history[far.history.log10_step.isin([3, 6, 12, 50, 100])]
log_t = rows.log10_step * np.log(10)
rates = rows[["step"]].assign(
    loss_times_t=np.exp(rows.log_loss + log_t),
    norm_over_its_rate=rows.norm * mdcore.max_margin(X, y).margin / log_t,
    gap_times_log_t=rows.margin_gap * log_t,
)
print(rates.to_string(index=False))
