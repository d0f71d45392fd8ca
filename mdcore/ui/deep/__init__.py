"""The parts of the Deep networks page."""
