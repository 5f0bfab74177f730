"""How near resting surfaces may come."""

LEAST_GAP = 0.25  # Of the contact distance: the least that Final lets resting surfaces keep.
