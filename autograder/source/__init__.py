"""The one reader of a cell's code: its magics, its statements, and the names that it defines.

Nothing here runs the code, and all of it copes with syntax errors.
"""
