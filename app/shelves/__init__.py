"""Many videos: those of a visit, those of a library, and the marks that are made on them."""
