"""Every change that we make to Python and its libraries in the student's process.

shell          IPython: no keyboard, no installs, no screen, and a count of finished statements
stubs          Otter, Colab, `input`, the debugger and Matplotlib's backends
redirects      `open`, `os.stat` and `os.chdir`, for paths from the student's own machine
randomness     the operating system's entropy
temporary      /tmp and moving files, on the systems where the sandbox would refuse them
parallel       `multiprocessing`, shared memory and `os.cpu_count`
devices        PyTorch's "cuda", on a grader without a GPU
watching       each `fit`, and the functions that read data, for the experiments
caches         what scikit-learn looks up about a class at every call
library_state  undoes the student's own patches before a live test
startup        any Python that the notebook starts

`on_import` applies a patch to a library that the notebook may import later.
"""
