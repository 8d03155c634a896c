"""Readers that turn users' files into a cohort."""
