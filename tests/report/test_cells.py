import html
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_results import PNG, active_content

from autograder.model.cell import Cell
from autograder.model.result import CellRun, Output
from autograder.report import cells
from autograder.report.cells import output_html, source_html
from autograder.report.text import as_printed, percent, printable

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def texts_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)


def markdown(source, **fields):
    return source_html(Cell("markdown", source, **fields))


def tags_of(markup):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(markup)
    return tags


@seeded
@given(texts_of("'", '"', "'''", '"""', "\\", "\n", "#", "<b>", "&amp;", "def ", "f(", "1.5"))
def test_colouring_keeps_every_character_of_the_code(source):
    coloured = source_html(Cell("code", source))
    assert html.unescape(re.sub("<[^>]*>", "", coloured)) == printable(source).rstrip() + "\n"
    assert coloured.count("<span") == coloured.count("</span>")


@seeded
@given(texts_of(*re.split("(?=<)", active_content("//course.example")[1]), "$", "<math>", "\n\n"))
def test_no_arrangement_of_markup_gets_through(text):
    for markup in (markdown(text), output_html(Output("html", text))):
        for tag, attributes in tags_of(markup)[1:]:
            assert tag not in ("script", "style", "a", "svg", "iframe", "link", "meta", "form")
            assert not attributes.keys() & {
                "onerror",
                "onload",
                "style",
                "href",
                "id",
                "class",
                "src",
            }


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"$\frac{a}{b}$", "<mfrac>"),
        ("$a_i * b_j * c$", "<msub>"),
        (r"so $$\sqrt{x}$$ holds", '<math display="block">'),
        ("$$\n\\begin{aligned}a&=1\\\\b&=2\\end{aligned}\n$$", "<mtable"),
        ("\\begin{equation}\nx^2\n\\end{equation}", "<msup>"),
        (r"$\left( x^$", r"<code>\left( x^</code>"),
        (r"$\def\a{\a\a}\a$", r"<code>\def"),
        ("|a|\n|-|\n|1|", "<td>1</td>"),
        ("[notes](https://course.example/a)", "notes <small>(https://course.example/a)</small>"),
        ("It returns <class 'int'> or <NA> here", "&lt;class 'int'&gt; or &lt;NA&gt; here"),
        ("if a<b and b>c", "a&lt;b and b&gt;c"),
        ("The <script> tag is one reason. And a second.", "And a second."),
        ("one<br>two <b>three</b>", "one<br>two <b>three</b>"),
    ],
)
def test_markdown_reads_as_it_was_meant(source, expected):
    assert expected in markdown(source)


def test_a_pasted_image_is_shown():
    image = f"data:image/png;base64,{PNG}"
    assert image in markdown("![](<attachment:my plot.png>)", attachments=(("my plot.png", image),))


def test_a_large_image_pasted_in_colab_is_shown():
    image = "data:image/png;base64," + "A" * 1_000_000
    assert f'<em>mine</em> <img src="{image}"' in markdown(f"*mine* ![image.png]({image})")


def test_names_in_a_message_are_set_as_code():
    assert cells.message_html("`<b>` is <b>") == "<code>&lt;b&gt;</code> is &lt;b&gt;"


def test_floods_are_cut_short():
    assert len(output_html(Output("text", "x" * 1_000_000))) < 21_000
    assert "Too large" in output_html(Output("html", "<div>" * 100_000))
    assert as_printed("10%\r100%\r\ndone") == "100%\ndone"


def test_a_rate_is_all_or_nothing_only_when_it_is():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "1%", "99%", "100%"]


def test_a_notebook_that_is_slow_to_format_keeps_its_words_and_plots(monkeypatch):
    monkeypatch.setattr(cells, "FORMATTING_SECONDS", -1)
    outputs = (Output("html", "<table></table>"), Output("png", PNG))
    runs = [CellRun(Cell("markdown", "*mine*")), CellRun(Cell("code", "plot()"), outputs)]
    text, code = cells.shown_cells(runs)
    assert "*mine*" in text.blocks[0]
    assert "Too large" in code.blocks[1]
    assert PNG in code.blocks[2]
