"""Losses, and the problem: data, a model and a loss."""
