"""The tabs, but for the lab."""
