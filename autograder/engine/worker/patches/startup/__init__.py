"""A folder on the import path of every Python that a notebook starts."""
