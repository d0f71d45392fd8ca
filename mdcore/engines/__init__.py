"""The loops that take exact steps, and the run that they make."""
