from serving_kit import Client, until

from autograder.demo.served import serve_demo


def test_the_served_demo_has_a_link_for_each_role_and_work_to_mark(tmp_path):
    with serve_demo(tmp_path) as links:
        people = {role: Client(*link.split("/signin#")) for role, link in links.items()}
        assert list(people) == ["instructor", "assistant", "student"]
        right = (tmp_path / "submissions/right-as-the-solution.ipynb").read_bytes()
        result = people["student"].hand_in(right, "supervised-learning")
        assert {question["passed"] for question in result["questions"]} == {True, None}
        page = "/staff/supervised-learning/"
        until(lambda: 'id="waiting">0<' in people["assistant"].get(page).text, 300)
        assert "6 of 6 handed in" in people["instructor"].get("/").text
        assert "Sam Rivera" in people["assistant"].get(f"{page}report.html").text
