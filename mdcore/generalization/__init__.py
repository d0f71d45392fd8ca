"""Which p generalizes: sweeps over a planted teacher, and cross-validation on a table."""
