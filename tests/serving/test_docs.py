import re
from pathlib import Path

from msgspec import structs

from autograder.serving import Course
from autograder.serving.roster_file import load_roster
from autograder.serving.settings import CourseSettings, Practice, read_course_settings

PAGE = (Path(__file__).parents[2] / "docs" / "serving.md").read_text()


def test_the_pages_roster_and_settings_are_read_as_it_says(tmp_path):
    (tmp_path / "solutions" / "hw1").mkdir(parents=True)
    defaults, lti = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "roster.csv").write_text(re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)[0])
    (tmp_path / "course.toml").write_text(defaults)
    with Course(tmp_path) as course:
        load_roster(course, None)
        assert course.settings == structs.replace(CourseSettings(), practice={"hw1": Practice()})
        assert [m.role for m in course.people.everyone()] == ["instructor", "student", "assistant"]
    (tmp_path / "course.toml").write_text(lti)
    assert read_course_settings(tmp_path).lti.context_id
