"""Put ready-made results into a gradebook, for tests that need no engine."""

from autograder.gradebook import Gradebook, GradingConfig, Inputs, digest, entry_of
from autograder.model.people import Upload


def stored_class(folder, assignment, results, uploads=None, **config):
    """Call it again on the same folder to regrade. `uploads` is by student."""
    folder.mkdir(parents=True, exist_ok=True)
    book = Gradebook(folder, create=True)
    book.set_config(GradingConfig(assignment, "tests", **config))
    for result in results:
        upload = (uploads or {}).get(result.student) or Upload("", result.student)
        inputs = Inputs(digest(result.cells), "tests", assignment.settings.limits, "")
        book.record(entry_of(result, assignment, upload, inputs), result, {})
    book.write_missing_files()
    return book
