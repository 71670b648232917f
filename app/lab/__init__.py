"""The Lab tab: two runs side by side."""
