"""Nearest-neighbour search on FAISS, in a worker process."""
