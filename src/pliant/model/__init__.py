"""A scene as arrays: the Model that solvers read, their State, and the Inputs of a frame."""
