"""Final's contact: an augmented Lagrangian over an active set of pairs."""
