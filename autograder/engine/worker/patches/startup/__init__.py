"""On the import path of every Python that a notebook starts."""
