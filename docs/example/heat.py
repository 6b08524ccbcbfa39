import numpy as np


def heat(lam, t):
    """Diffusion for a time t."""
    return np.exp(-t * lam)
