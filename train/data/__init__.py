"""Annotations and features, from files to checked rows."""
