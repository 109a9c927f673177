"""Lessons: what people want their agents to be told, when, and whether it helped.

`hook` runs before every tool call, so it and what it imports (`anchors`, `entries`, `document`)
keep to the light parts of the standard library.
"""
