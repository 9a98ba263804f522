import io

import pytest
from conftest import HEAD, SAMPLE, made_up_page, page_of, record, table
from PIL import Image

import census
from census.keying.server import create_app
from census.layout.form import load_form
from census.layout.upright import register
from census.scans.decode import load_page
from census.scans.sources import Source
from census.store import leases
from census.store.store import Store


class Keyer:
    def __init__(self, store, name, work="any field"):
        self.client = create_app(store).test_client()
        self.about = {"session": name, "keyer": name, "work": work, "held": [], "skipped": []}

    def post(self, action, **body):
        return self.client.post(f"/api/{action}", json=self.about | body).json

    def places(self):
        return [(task["row"], task["field"]) for task in self.post("next")["tasks"]]

    def key(self, task, typed):
        return self.post("key", id=task["id"], typed=typed, seen=task["seen"])


@pytest.fixture
def waiting(store):
    lone, father = HEAD | {"name": "Roe, Al!", "age": "4!"}, HEAD | {"name": "Fish, Coy!"}
    record(store, made_up_page([lone, father, {}, {}, *[HEAD | {"age": "9!"}] * 6]))
    return store


def test_the_surname_that_settles_most_comes_first(waiting):
    assert Keyer(waiting, "ann").places()[:3] == [(2, "name"), (1, "age"), (1, "name")]
    assert Keyer(waiting, "ann", "name").places() == [(2, "name"), (1, "name")]


def test_two_keyers_get_different_cells_until_a_lease_expires(waiting, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", -1)
    abandoned = Keyer(waiting, "gone").places()
    monkeypatch.undo()
    first, second = (Keyer(waiting, name).places() for name in ("ann", "bob"))
    assert first == abandoned
    assert sorted(first + second) == sorted(page_of(waiting).tasks)


def test_by_sheet_gives_each_keyer_a_sheet_of_their_own(waiting):
    record(waiting, made_up_page([HEAD | {"age": "4!"}] * 7, "b.jpg"))
    tasks = [Keyer(waiting, name, "by sheet").post("next")["tasks"] for name in ("ann", "bob")]
    assert [{task["title"] for task in own} for own in tasks] == [{"a.jpg"}, {"b.jpg"}]


def test_nobody_overwrites_another_unawares_and_a_repeat_is_harmless(waiting):
    ann, bob = Keyer(waiting, "ann"), Keyer(waiting, "bob")
    task = ann.post("next")["tasks"][0]
    entry = ann.key(task, "Fisk, Roy")["entry"]
    assert ann.key(task, "Fisk, Roy")["entry"] == entry
    assert "ann keyed it as Fisk, Roy" in bob.key(task, "Fish, Coy")["notice"]
    assert "expected a name" in bob.key(task | {"seen": entry}, "Fish")["error"]
    assert ann.post("undo", id=task["id"], entry=entry, held=[task["id"]])["tasks"][0] == task


def test_a_blind_cell_shows_its_reading_nowhere(waiting):
    waiting.choose(double_key=True)
    keyer = Keyer(waiting, "ann")
    sheet = keyer.client.get(f"/api/sheet?page={page_of(waiting).key}")
    assert "Roe" not in sheet.text + str(keyer.post("next"))
    assert "Ann" in sheet.text


@pytest.mark.parametrize(
    ("kind", "typed", "first"),
    [
        ("name", "smi", "Smith, "),
        ("name", "Fish, Coy jo", "Fish, Coy John"),
        ("birthplace", "new y", "New York"),
        ("relation", "d", "Daughter"),
        ("occupation", "farm l", "Farm laborer"),
    ],
)
def test_typing_completes_from_the_lexicon(run, kind, typed, first):
    with Store(run) as store:
        client = create_app(store).test_client()
        answer = client.get("/api/complete", query_string={"kind": kind, "typed": typed})
    assert answer.json["completions"][0] == first


def test_other_hosts_and_origins_are_refused(run):
    with Store(run) as store:
        client = create_app(store).test_client()
        assert client.get("/api/overview", headers={"Host": "127.0.0.1:8130"}).status_code == 200
        assert client.get("/api/overview", headers={"Host": "census.example"}).status_code == 403
        for origin in ("http://census.example", "http://localhost:9", "null"):
            assert client.post("/api/next", json={}, headers={"Origin": origin}).status_code == 403
        assert client.post("/api/next", data="{}").status_code == 415
        assert client.post("/api/next", json=[]).status_code == 400


def test_beyond_loopback_everything_needs_the_token(run):
    with Store(run) as store:
        client = create_app(store, "secret").test_client()
        for path in ("/", "/api/overview", "/static/main.js", "/?token=wröng"):
            assert client.get(path).status_code == 403
        assert client.get("/?token=secret").location == "/"
        assert client.get("/api/overview").status_code == 200


def test_a_refused_sheet_is_read_within_a_keyers_corners(run, tmp_path):
    # Without its heading, and upside down.
    corners = register([load_form()], load_page(Source(SAMPLE, "a.jpg"), 1).grey).grid.corners
    picture = Image.open(SAMPLE)
    picture.paste(230, (0, 0, picture.width, int(corners[0, :, 1].min()) - 8))
    picture.rotate(180).save(scan := tmp_path / "torn.png")
    out = tmp_path / "out"
    assert census.run(scan, "OH", out).pages_to_check == 1
    clicks = (1 - corners[[0, 0, -1, -1], [1, -1, -1, 1]] / picture.size + 0.002).tolist()
    with Store(out) as store:
        keyer = Keyer(store, "ann")
        (task,) = keyer.post("next")["tasks"]
        shown = Image.open(io.BytesIO(keyer.client.get(f"/pictures/sheet/{task['page']}").data))
        assert shown.size == picture.size
        place = {"page": task["page"], "form": "1930"}
        assert "clockwise" in keyer.post("corners", corners=clicks[::-1], **place)["error"]
        assert keyer.post("corners", corners=clicks, **place)["tasks"]
    for state in ("OH", "IN"):  # the corners outlast another reading
        assert census.run(scan, state, out).people == 44
    sexes = [
        [c["value"] for c in table(f / "cells.csv") if c["field"] == "sex"] for f in (run, out)
    ]
    assert sexes[0] == sexes[1]
