"""What a sentence asks for."""

from .wording import normalise, query_warnings
