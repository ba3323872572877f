"""How the student's values reach the judge, and how the judge calls the student's code.

values     plain data, in a format that builds known types only; `frames`, `models` and `tensors`
           take the libraries' values apart for it
shared     keeps the two copies of a list, array or frame alike while a test runs
exports    the student's side of each call; `readings` and `surroundings` run there too
link       the judge's side
standins   the judge's proxies for objects; `classes` has those for classes and exceptions
"""
