"""Results, model files, provenance and the results folder."""
