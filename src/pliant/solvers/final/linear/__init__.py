"""Final's linear solver: conjugate gradients with an incomplete Cholesky preconditioner."""
