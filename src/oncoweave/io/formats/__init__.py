"""Single files that are not a plain matrix or a plain clinical table."""
