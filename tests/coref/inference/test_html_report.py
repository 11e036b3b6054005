import os
import shutil

import pytest

from coref.inference.html_report import render_prediction_report


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("headless", "disable-gpu", "disable-background-networking", "disable-component-update"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_hovering_highlights_one_entity_and_markup_in_the_text_is_escaped(marked, browser, tmp_path):
    from selenium.webdriver import ActionChains

    first = marked(
        "😀 {1 A Maria} viu {2 um carro} <b>novo</b>. {1 Ela} quer dirigi-{2 lo}. </div><script>x()</script>"
    )
    second = marked("{1 Rui} saiu. {1 Ele} voltou.")
    file = tmp_path / "page.html"
    file.write_text("".join(render_prediction_report([(first, first.edits()), (second, None)])), encoding="utf-8")
    browser.get(file.as_uri())

    def get_texts(selector):
        return [element.text for element in browser.find_elements("css selector", selector)]

    assert get_texts(".text") == [first.text, first.resolved(), second.text]
    assert get_texts("aside .mention") == [entity.name for entity in first.entities + second.entities]
    assert "Ela" in get_texts("aside .muted")[0]
    assert get_texts("aside td.number") == ["2", "2", "2"]
    ActionChains(browser).move_to_element(browser.find_element("xpath", "//span[.='Ela']")).perform()
    assert get_texts(".text .highlighted") == ["A Maria", "Ela", "A Maria"]
    ActionChains(browser).move_to_element(browser.find_element("xpath", "//span[.='lo']")).perform()
    assert get_texts(".text .highlighted") == ["um carro", "lo", "dirigir o carro"]
