"""How the student's values reach the judge, and how the judge calls the student's code."""
