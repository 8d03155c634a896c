"""Whole downloads, as each portal lays them out: which file is which layer."""
