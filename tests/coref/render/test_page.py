import re

from coref.render.page import Mark, render_marked_text, render_page


def to_brackets(html):
    return re.sub(r'<span[^>]*data-entity="(\d+)"[^>]*>', r"[\1 ", html).replace("</span>", "]")


def test_marks_nest_and_an_empty_mark_precedes_its_word():
    marks = [Mark(0, 3, 2), Mark(0, 8, 1), Mark(9, 9, 2)]
    assert to_brackets(render_marked_text("sua casa caiu", marks)) == "[1 [2 sua] casa] [2 ]caiu"


def test_a_mark_that_crosses_another_is_split_in_two():
    assert to_brackets(render_marked_text("a b c", [Mark(0, 3, 1), Mark(2, 5, 2)])) == "[1 a [2 b]][2  c]"


def test_text_titles_and_labels_are_escaped():
    html = "".join(render_page("</title><b>", [render_marked_text("<b> & x", [Mark(0, 3, 1, '"><b>', '"><b>')])]))
    assert "<b>" not in html
    assert "&lt;b&gt;</span> &amp; x" in html


def test_a_page_loads_no_external_resource():
    html = "".join(render_page("title", []))
    assert "default-src 'none'" in html
    assert not re.search(r"https?:|src=|href=|url\(", html)
