"""Chooses the work among one student's files, and reads it as cells."""
