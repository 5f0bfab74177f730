"""One file for each energy, written as element maths and shared by the solvers."""
