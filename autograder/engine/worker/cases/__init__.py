"""Running one test case, and explaining its failure."""
