"""Where data comes from: seeded samplers and people's own tables."""
