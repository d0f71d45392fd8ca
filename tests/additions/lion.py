import numpy as np

import mdcore


def step(w, grad, m, t):
    w = w - 0.1 / np.sqrt(1 + t) * np.sign(0.9 * m + 0.1 * grad)
    return w, 0.99 * m + 0.01 * grad


lion = mdcore.CustomRule(step, init=np.zeros_like, normalized=True, norm=np.inf, name="Lion")
cubic = mdcore.CustomPotential(lambda w: w**3, np.cbrt, p=4, name="Cubic <b>")
