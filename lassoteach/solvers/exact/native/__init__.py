"""What lets Numba compile the solver's loops well. Nothing here is statistics."""
