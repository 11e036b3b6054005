"""Errors, file I/O, configuration and manifests, shared by all packages."""
