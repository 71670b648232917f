"""Calibrate a checkpoint on labelled rows, and measure it."""
