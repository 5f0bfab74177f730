"""Live on a GPU. The formulas are the CPU's own; these files only share them out among threads."""
