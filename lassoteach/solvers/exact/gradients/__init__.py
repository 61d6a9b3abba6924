"""The route that needs only products with X. It suits sparse data, and wide ridge fits."""
