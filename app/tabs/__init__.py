"""The top of the page, the list of videos, Chapters and Highlights, and what every tab asks with."""
