import numpy as np

import mdcore
from examples.lion import lion  # noqa: F401

cubic = mdcore.CustomPotential(lambda w: w**3, np.cbrt, p=4, name="Cubic <b>")
