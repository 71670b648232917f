"""Visitors, their videos and the shared models. Nothing here writes HTML."""
