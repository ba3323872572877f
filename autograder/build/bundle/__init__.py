"""What graders get: the contents of autograder.zip."""
