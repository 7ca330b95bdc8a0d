"""The explorer, as a reader sees it in a browser with no network."""

import re

import pytest
from numpy.testing import assert_allclose

from coldpost import theory
from coldpost.paper import explorer

NAMES = ["Features per input", "Training rows per input", "Signal-to-noise ratio", "Ridge"]
RULES = [{"noise_rule": "known", "tempering": "posterior"}, {"noise_rule": "evidence", "tempering": "predictive"}]


@pytest.fixture
def page(browser, tmp_path):
    (tmp_path / "explorer.html").write_text(f'<!doctype html><meta charset="utf-8">{explorer.page()}', encoding="utf-8")
    context = browser.new_context(offline=True, viewport={"width": 390, "height": 900})
    page = context.new_page()
    page.set_default_timeout(120_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto((tmp_path / "explorer.html").as_uri())
    yield page
    context.close()
    assert faults == []


def slide(page, *values):
    for name, (stops, _), value in zip(NAMES, explorer.SLIDERS.values(), values, strict=True):
        page.get_by_role("slider", name=name).fill(str(stops.index(value)))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ((64, 1.5, 10, 1e-4), ["too wide", "too wide"]),
        ((2, 1.5, 1, 1e-4), ["too wide", "too narrow"]),
        ((0.5, 3, 30, 0.01), ["too narrow", "too narrow"]),
        ((4, 3, 100, 1), ["too narrow", "too wide"]),
    ],
)
def test_each_noise_rule_is_described_as_the_library_computes_it(page, setting, words):
    slide(page, *setting)
    psi1, psi2, rho, ridge = setting
    assert tuple(map(float, page.locator("output").all_inner_texts())) == setting
    assert page.locator(".words b").all_inner_texts() == words
    for rule, sentence in zip(RULES, page.locator(".words p").all_inner_texts(), strict=True):
        ratio = theory.tempered(psi1, psi2, ridge, 1 / rho, **rule).ratio
        temperature = theory.calibrating_temperature(psi1, psi2, ridge, 1 / rho, **rule)
        shown = re.search(r"is (\S+) times.*T★ ≈ (\S+)", sentence).groups()
        assert_allclose(list(map(float, shown)), [ratio, temperature], rtol=0.06)  # it shows two digits
        assert ("Cooling" in sentence) == (temperature < 1)


def test_a_temperature_just_above_one_is_not_called_hot(page):
    assert 1.015 < theory.calibrating_temperature(16, 1.5, 0.01, 1 / 3, **RULES[1]) < 1.05
    slide(page, 16, 1.5, 3, 0.01)
    assert page.locator(".words p").last.inner_text().endswith("about right, and needs no tempering.")


def test_every_slider_moves_the_curves(page):
    for name in NAMES:
        before = page.inner_html(".plots")
        page.get_by_role("slider", name=name).fill("0")
        assert page.inner_html(".plots") != before


def test_the_curves_agree_with_the_sliders_after_back(page, tmp_path):
    slide(page, 2, 3, 1, 0.1)
    (tmp_path / "next.html").write_text("<!doctype html>The next chapter")
    page.goto((tmp_path / "next.html").as_uri())
    page.go_back()
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")  # forms are restored after load
    shown = page.inner_html(".explorer")
    page.dispatch_event(".explorer", "input")
    assert page.inner_html(".explorer") == shown


def test_it_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
