"""The bonds that sticky colliders make and break."""
