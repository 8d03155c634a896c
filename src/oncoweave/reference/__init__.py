"""Tables shipped with the package: genes and gene sets."""
