"""Steps between a stored layer and an analysis, which models repeat on new samples."""
