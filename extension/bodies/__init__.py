"""The operators that make objects into bodies, and what a body would cost."""
