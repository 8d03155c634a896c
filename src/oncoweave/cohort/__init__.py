"""The cohort: its layers, samples, clinical data and store."""
