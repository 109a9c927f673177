"""The only code that writes to a harness's files: edit the text, back up, journal, undo."""
