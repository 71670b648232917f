"""Fit a checkpoint's chances, bands and verdict on held-out rows."""
