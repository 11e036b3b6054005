"""Machine translation backends, and their cache."""
