"""Norms, and the potentials whose gradients are mirror maps."""
