"""What a theorem predicts for a problem and a rule."""
