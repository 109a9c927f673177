"""The line that a harness draws under its prompt.

It has 80 ms, Python's own start included. So these modules keep to the light parts of the standard
library, and `notes` remembers what only the heavy ones can tell.
"""
