"""Pipeline files: steps that each run one command, and grids of their variants."""
