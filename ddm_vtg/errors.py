"""Errors whose message is one sentence, fit to show to the person who caused them."""


class DDMError(Exception):
    """Base of every error that bad input or a missing resource raises."""


class VideoError(DDMError):
    """The file cannot be read as a video, or is past a limit."""


class QueryError(DDMError):
    """The sentence cannot be asked."""


class ModelError(DDMError):
    """A checkpoint or a backbone cannot be loaded, or does not fit its input."""


class DataError(DDMError):
    """Annotations, features or a recipe are wrong."""
