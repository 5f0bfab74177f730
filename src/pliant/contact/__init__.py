"""Contact and friction between surfaces."""
