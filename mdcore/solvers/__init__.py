"""The targets, solved with certificates."""
