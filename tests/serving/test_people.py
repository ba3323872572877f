import pytest

from autograder.errors import InputError
from autograder.serving import Course
from autograder.serving.roster_file import load_roster


@pytest.fixture
def course(tmp_path):
    (tmp_path / "solutions").mkdir()
    with Course(tmp_path) as opened:
        yield opened


def load(course, text):
    (course.root / "roster.csv").write_text(text)
    return load_roster(course, None)


def test_someone_who_leaves_the_roster_loses_their_links_for_good(course):
    load(course, "username,name\nann,Ann Lee\nbob,Bob Ray")
    token = course.tokens.issue(course.people.get("bob"), "personal")
    assert [member.id for member in load(course, "username,name\nann,Ann Lee")] == ["bob"]
    load(course, "username,name\nann,Ann Lee\nbob,Bob Ray")
    assert course.people.get("bob").active and not course.tokens.holder(token, "personal")


def test_people_keep_their_id_when_the_roster_changes_its_form(course):
    load(course, "email,name\nann@x.edu,Ann Lee")
    load(course, "Username;Email;Name;Role\nal1;ANN@x.edu;Ann Ray;Teaching Assistant")
    (member,) = course.people.everyone()
    assert (member.id, member.name, member.role) == ("ann@x.edu", "Ann Ray", "assistant")
    assert course.people.find("AL1") == member


def test_a_row_number_does_not_pass_on_somebodys_work(course):
    load(course, "id,name\n1,Ann Lee")
    load(course, "id,name\n1,Bob Ray")
    assert [(m.id, m.name) for m in course.people.students()] == [("1-2", "Bob Ray")]


def test_an_id_can_name_a_file(course):
    load(course, "username,name\n../a/b,A\n..\\a\\b,B")
    assert [member.id for member in course.people.everyone()] == ["a-b", "a-b-2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("username,role\nann,boss", "is not a role"),
        ("username,name\nann,Ann Lee\nann,Ann Ray", "earlier row"),
        ("name\nAnn Lee\nAnn Lee", "earlier row"),
    ],
)
def test_a_faulty_roster_changes_nothing(course, text, cause):
    with pytest.raises(InputError, match=cause):
        load(course, text)
    assert not course.people.everyone()


def test_a_faulty_setting_is_named_and_a_newer_database_is_refused(course):
    course.database.write("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(InputError, match="newer autograder"):
        Course(course.root)
    (course.root / "course.toml").write_text("[grades]\nslipdays = 2")
    with pytest.raises(InputError, match=r"course\.toml.*slipdays"):
        Course(course.root)
