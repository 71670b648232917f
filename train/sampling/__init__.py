"""From rows to training batches."""
