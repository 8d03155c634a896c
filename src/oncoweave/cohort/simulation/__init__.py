"""Simulated cohorts. Each module in `plantings` adds the truth that one analysis should find."""
