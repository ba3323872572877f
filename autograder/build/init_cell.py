"""The cell that starts Otter in the student's notebook.

Otter's own names the file, and fails once a student renames it. The imports here stay inside
functions, since this cell does not run during grading and no answer may come to rely on it.
"""

import json

from autograder.build.draft import Config

_FINDS_ITSELF = '''\
# Initialize Otter
import otter

def _this_notebook(grader, name={name}):
    """Keeps the checks working if you rename or copy this file."""
    import os, pathlib
    files = sorted(pathlib.Path().glob("*.ipynb"), key=os.path.getmtime, reverse=True)
    ours = [f.name for f in files if f'Notebook(\\\\"{{name}}'.encode() in f.read_bytes()]
    opened = globals().get("__vsc_ipynb_file__") or os.getenv("JPY_SESSION_NAME", "")
    return next((n for n in [os.path.basename(opened), *ours] if n in ours), name)

otter.Notebook._notebook = property(_this_notebook, lambda grader, name: None)
'''
_ON_COLAB = '''\
# Initialize Otter
import otter

def _unpack_handout():
    """Upload handout.zip in the Files pane on the left before you run this cell."""
    import glob, os, zipfile
    if not os.path.isdir("tests") and glob.glob("handout*.zip"):
        with zipfile.ZipFile(max(glob.glob("handout*.zip"), key=os.path.getmtime)) as handout:
            for name in handout.namelist():
                if not os.path.exists(name) and not name.endswith(".ipynb"):
                    handout.extract(name)

_unpack_handout()
'''


def init_source(notebook_name: str, config: Config) -> str:
    arguments = [f"tests_url_prefix={json.dumps(config.url_prefix)}"] if config.url_prefix else []
    if config.runs_on == "default":
        arguments.insert(0, json.dumps(notebook_name, ensure_ascii=False))
        opening = _FINDS_ITSELF.format(name=arguments[0])
    else:
        opening = _ON_COLAB if config.runs_on == "colab" else "# Initialize Otter\nimport otter\n"
    return f"{opening}grader = otter.Notebook({', '.join(arguments)})"
