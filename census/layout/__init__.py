"""Pages to grids of cells."""
