"""The grader's own process. It holds the tests, enforces the limits and runs no student code."""
