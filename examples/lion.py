"""Lion (Chen et al., 2023) as a rule of your own.

In this folder, `mdcore serve --plugins lion` puts it on the pages. race.py draws it for a paper.
"""

import numpy as np

import mdcore


def step(w, grad, m, t):
    w = w - 0.1 / np.sqrt(1 + t) * np.sign(0.9 * m + 0.1 * grad)
    return w, 0.99 * m + 0.01 * grad


lion = mdcore.CustomRule(step, init=np.zeros_like, normalized=True, norm=np.inf, name="Lion")
