"""Downloading from portals. Besides the pinned files, nothing else uses the network."""
