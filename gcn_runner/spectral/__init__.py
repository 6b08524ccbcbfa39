"""Filters, Laplacians and their eigenvectors, in numpy and scipy."""
