"""The neural modules that the models are composed of."""
