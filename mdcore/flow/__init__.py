"""The fast-forward along the mirror flow."""
