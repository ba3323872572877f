"""Works out which student each file belongs to."""
