"""How each kind of body is discretised."""
