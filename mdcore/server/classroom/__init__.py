"""A live class: what the server keeps of it, who steers it, and what its students see."""
