"""Narrate a book, or a table of lines, in a way that can be stopped and taken up again."""
