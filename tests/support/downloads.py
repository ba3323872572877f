"""Lay files out as a download, and find the submissions in it."""

from handed_in import ASSIGNMENT, zipped

from autograder.intake import find_submissions


def saved(path, files):
    """Write `files` into a folder, or into a zip if `path` ends in .zip."""
    if path.suffix == ".zip":
        files, folder = {path.name: zipped(files)}, path.parent
    else:
        folder = path
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def submissions(*paths, assignment=ASSIGNMENT):
    """Each student's files, and their uploads."""
    with find_submissions(paths, assignment) as found:
        files = {work.student: work.read()[0] for work in found.handed_in}
        assert len(files) == len(found.handed_in)
        return files, {work.student: work.upload for work in found.handed_in}
