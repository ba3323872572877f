"""Put ready-made results into a gradebook, for tests that need no engine."""

from autograder.gradebook import Course, Gradebook, Inputs, digest, entry_of
from autograder.people import Arrival


def stored_class(folder, assignment, results, arrivals=None, **course):
    """Call it again on the same folder to regrade. `arrivals` is by student."""
    folder.mkdir(parents=True, exist_ok=True)
    book = Gradebook(folder, create=True)
    book.set_course(Course(assignment, "tests", **course))
    for result in results:
        arrival = (arrivals or {}).get(result.student) or Arrival("", result.student)
        inputs = Inputs(digest(result.cells), "tests", assignment.settings.limits, "")
        book.record(entry_of(result, assignment, arrival, inputs), result, {})
    book.write_missing_files()
    return book
