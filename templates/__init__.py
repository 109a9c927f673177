"""Templates, styles and translations of the report."""
