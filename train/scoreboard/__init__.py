"""One measure of the whole product: rows of videos, a query and the truth in, and one table out."""
