"""Reading the settings files, skills and instruction files that all harnesses lay out alike."""
