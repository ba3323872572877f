"""What a build reads: the source notebook, its support files and its imports."""
