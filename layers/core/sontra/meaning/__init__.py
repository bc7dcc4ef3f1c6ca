"""Turning text into vectors: preparing a model, running it, and the `embed` function."""
