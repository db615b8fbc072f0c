"""Demonstrations in the files of other libraries and of people: a reader for each format."""
