"""Processes and scratch folders, as both the coordinator and the workers handle them."""
