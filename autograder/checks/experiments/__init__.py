"""Judging by experiment: change the test rows, run the notebook again, and see what follows.

lab        how a check asks the grader for another run
watcher    in the student's process: records the tables and fits, and makes the change
tables     arrays, frames, tensors and lists, read and written alike
locating   finds the test rows in the tables that they came from
changes    what a changed run does to them
splits     the changes for one test set, and whether a run took one as meant
origins    the statements, tables, models and fits that an answer came from
recomputing  makes a check again on a changed run, to see that an answer follows its rows
"""
