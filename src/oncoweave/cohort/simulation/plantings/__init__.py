"""Each module has `plant(world: World) -> None`, and its name is its key in `Cohort.truth`."""
