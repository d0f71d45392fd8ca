"""Experiments made of several scenes: the paper's results, and what depends on the start."""
