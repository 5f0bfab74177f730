"""A groom as a few simulated guides, which its other hairs follow."""
