"""Word encoders: static vectors, transformers and surface features."""
