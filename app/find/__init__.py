"""The Find tab: a query, its answer, and what can be done with each moment."""
