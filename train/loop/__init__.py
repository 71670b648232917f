"""The training loop, and what it needs to start and resume."""
