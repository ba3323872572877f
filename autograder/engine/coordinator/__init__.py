"""The grader's own process. It holds the tests, keeps the clock and runs no student code."""
