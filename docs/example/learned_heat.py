import torch


def heat(lam, t):
    """Diffusion for a time t, which is learned."""
    return torch.exp(-t * lam)
