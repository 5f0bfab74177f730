"""The solvers, the protocol that they share, and the Simulation that drives them."""
