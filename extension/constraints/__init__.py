"""Constraints in the interface: adding them, their panels, and what the viewport draws of them."""
