"""What students get: their notebook and the files beside it."""
