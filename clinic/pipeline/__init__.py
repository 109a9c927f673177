"""From logs to a report: discover, parse, mark inherited, observe, conclude, prescribe."""
