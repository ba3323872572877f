"""Checks of clusters and components, which have no right numbering or sign."""
