"""The code that sets up Otter in a student's notebook.

Nothing imports these modules. `build/handout/runtime.py` joins their text into one file, so no two
may define the same name.
"""
