"""Models: how parameters give each point its score."""
