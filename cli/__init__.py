"""The command line and the pipeline runner."""
