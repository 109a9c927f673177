"""The indicators, a module each. They read records and know no harness."""
