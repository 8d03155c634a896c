"""How work is run: blocks, threads, folds, seeds, progress, options and safe writes."""
