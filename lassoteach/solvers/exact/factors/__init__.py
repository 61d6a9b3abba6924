"""The route that keeps a Cholesky factor of each fold's Hessian. It suits any data."""
