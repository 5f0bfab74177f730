"""Ways of seeing the simulation. None of them changes it."""
