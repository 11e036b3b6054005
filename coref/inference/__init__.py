"""Prediction with a trained model: inputs, results and outputs."""
