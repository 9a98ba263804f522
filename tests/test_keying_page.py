"""Real Chromium, by keyboard alone."""

from contextlib import ExitStack

import numpy as np
import pytest
from conftest import SAMPLE, SHARED, free_port, needs, table, wait_until
from PIL import Image

import census
from census.layout.form import load_form
from census.layout.upright import register

pytest.importorskip("selenium")
from browser import open_chromium, start_server
from selenium.webdriver import ActionChains, Keys

pytestmark = [needs("chromium"), needs("chromedriver")]
SCAN = SHARED / "sheets/1930/1930-1c7a7579.jpg" if SHARED.is_dir() else SAMPLE
HEADING = {"state": "Colorado", "county": "Denver", "district": "16-59", "sheet": "9"}
BY_FIELD = {"age": "3/12", "sex": "F", "marital": "Wd", "immigration_year": "1899"}


class Keyer:
    def __init__(self, browser, address, name):
        self.browser = browser
        browser.get(address)
        wait_until(lambda: self.js("document.activeElement.id") == "keyer")
        self.type(name, Keys.ENTER)
        wait_until(self.cell)

    def js(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def cell(self):
        """The cell that awaits typing; None while the server is being asked."""
        return self.js("typed.readOnly ? null : typed.dataset.cell")

    def choices(self):
        return self.js("[...choices.children].map((item) => item.textContent)")

    def type(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def alt(self, key):
        ActionChains(self.browser, 0).key_down(Keys.ALT).send_keys(key).key_up(Keys.ALT).perform()

    def moved_on(self, cell):
        wait_until(lambda: self.cell() not in (None, cell))

    def key_one(self, turn):
        """Each way of keying in turn. Gives the value that the cell should then hold."""
        field, choices = self.cell().split("-")[2], self.choices()
        if field in HEADING:
            self.type(HEADING[field], Keys.ENTER)
            return HEADING[field]
        if turn % 7 == 0:
            self.alt("x")
            return "?"
        if field == "name":
            self.type("zimmerm")
            wait_until(lambda: self.choices()[:1] == ["Zimmerman, "])
            self.type(Keys.TAB, "Zoë", Keys.ENTER)
            return "Zimmerman, Zoë"
        if turn % 7 == 1:
            self.alt("b")
            return ""
        if turn % 7 == 2 and field == "age" and choices[1:] and choices[1].isdigit():
            self.alt("2")
            return choices[1]
        if turn % 7 == 3 and field == "age" and choices[:1] and choices[0].isdigit():
            self.type(Keys.ENTER)
            return choices[0]
        self.type(value := BY_FIELD.get(field, "Elsewhere"))
        self.alt("u") if turn % 7 == 4 else self.type(Keys.ENTER)
        return value


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def serve(stack, run, port):
    server, address = start_server(run, port)
    stack.enter_context(server)
    stack.callback(server.kill)
    return server, address


def test_two_keyers_finish_a_run_through_a_server_restart(stack, tmp_path):
    census.run(SCAN, "CO", run := tmp_path / "run", max_error={"age": 0})
    server, address = serve(stack, run, port := free_port())
    keyers = [Keyer(stack.enter_context(open_chromium()), address, name) for name in ("ann", "bob")]
    assert wait_until(lambda: keyers[0].js("document.querySelector('#cell-view img').naturalWidth"))

    first = keyers[0].cell()
    for key in "xz":  # a slip, undone
        before = keyers[0].cell()
        keyers[0].alt(key)
        keyers[0].moved_on(before)
    assert keyers[0].cell() == first

    expected, turn = {}, 0
    while any(cells := [keyer.cell() for keyer in keyers]):
        assert cells[0] != cells[1]
        if (turn := turn + 1) == 8:
            server.kill()
            server.wait()
        busy = [(keyer, cell) for keyer, cell in zip(keyers, cells, strict=True) if cell]
        for keyer, cell in busy:
            assert cell not in expected
            expected[cell] = keyer.key_one(7 if turn == 8 else turn)
        if turn == 8:
            wait_until(lambda: "does not answer" in keyers[0].js("message.textContent"))
            server, _ = serve(stack, run, port)
        for keyer, cell in busy:
            keyer.moved_on(cell)
    assert turn > 8

    # An accepted cell, corrected from the sheet view.
    keyers[0].alt("s")
    wait_until(keyers[0].cell)
    keyers[0].type(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    corrected = keyers[0].cell()
    assert corrected.endswith("-2-relation")
    keyers[0].type("neph")
    wait_until(lambda: keyers[0].choices() == ["Nephew"])
    keyers[0].type(Keys.DOWN, Keys.ENTER)
    wait_until(lambda: keyers[0].js("document.querySelector('.chosen').textContent") == "Nephew")
    expected[corrected] = "Nephew"

    server.terminate()
    assert server.wait() == 0
    keyed = {c["cell_id"]: c["value"] for c in table(run / "cells.csv") if c["status"] == "keyed"}
    assert keyed == {cell: value for cell, value in expected.items() if cell.split("-")[1] != "0"}
    people = table(run / "people.csv")
    assert {person["pending"] for person in people} == {""}
    assert any(person["unsure"] for person in people)
    for cell, value in keyed.items():
        row, field = cell.split("-")[1:]
        person = people[int(row) - 1]
        held = {"name": f"{person['surname']}, {person['given_name']}".replace("?, ?", "?")}
        held["age"] = f"{person['age_months']}/12" if person["age_months"] else person["age_years"]
        assert (person | held)[field] == value


def test_refused_pages_and_notes_are_dealt_with_by_keyboard(stack, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    picture = Image.open(SAMPLE)
    picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(scans / "1.jpg")
    picture.paste(230, (0, 0, picture.width, 530))
    picture.save(scans / "2.jpg")
    census.run(scans, "OH", run := tmp_path / "run", year=1930, workers=1)
    server, address = serve(stack, run, 0)
    keyer = Keyer(stack.enter_context(open_chromium()), address, "ann")
    before = keyer.cell()
    keyer.alt("n")
    keyer.moved_on(before)
    wait_until(lambda: keyer.js("form.value") == "1930")
    before = keyer.cell()
    for x, y in table_corners(picture):
        start = keyer.js(
            "['left', 'top'].map((e) => parseFloat(marks.querySelector('.chosen').style[e]))"
        )
        for steps, keys in (
            (x - start[0], (Keys.LEFT, Keys.RIGHT)),
            (y - start[1], (Keys.UP, Keys.DOWN)),
        ):
            whole, fine = divmod(round(abs(steps) * 10), 10)
            actions = ActionChains(keyer.browser, 0).send_keys(keys[steps > 0] * whole)
            actions.key_down(Keys.SHIFT).send_keys(keys[steps > 0] * fine).key_up(
                Keys.SHIFT
            ).perform()
        keyer.type(Keys.ENTER)
    keyer.moved_on(before)
    while "-0-" in (before := keyer.cell()):
        keyer.alt("k")
        keyer.moved_on(before)
    keyer.alt("n")
    keyer.moved_on(before)
    server.terminate()
    server.wait()
    assert [
        (page["outcome"], page["cause"], page["people"]) for page in table(run / "pages.csv")
    ] == [
        ("not this form", "a keyer says so", "0"),
        ("read", "", "43"),
    ]


def table_corners(picture):
    """In hundredths of the picture."""
    corners = register([load_form()], np.asarray(Image.open(SAMPLE))).grid.corners
    return (100 * corners[[0, 0, -1, -1], [0, -1, -1, 0]] / picture.size).tolist()
