"""The project routes, as a browser uses them."""

import io
import uuid
import zipfile
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from projects import drafts, library
from projects.api import router
from projects.models import Project
from tests.connecting import connector, piped
from tests.editing.samples import TRADES, at, op, put
from tests.samples import project, python_window
from weir.driver.suite.checking import check
from weir.model import package

pytestmark = pytest.mark.django_db

HOUR = put(at("Recent"), ["retention", "limit"], "1 hour")
EVERYTHING = put(at("Big"), ["expression"], "true")


class Tab:
    """One browser tab on one project."""

    def __init__(self, client, id):
        self.client, self.url = client, f"/api/projects/{id}"
        self.project = Project.objects.get(id=id)
        self.revision = self.get()["revision"]

    def get(self, path="", /, **query):
        return self.client.get(self.url + path, query).json()

    def post(self, path, status=200, /, **body):
        response = self.client.post(self.url + path, body, content_type="application/json")
        assert response.status_code == status, response.content
        return response.json()

    def send(self, command, status=200, **more):
        envelope = {"id": uuid.uuid4().hex, "base": self.revision, "command": command} | more
        reply = self.post("/commands", status, **envelope)
        self.revision = reply.get("revision", self.revision)
        return reply

    def upload(self, name, content, **form):
        return self.client.post(
            f"{self.url}/files", {"files": SimpleUploadedFile(name, content), **form}
        )

    def export(self, format="xml"):
        return self.client.get(f"{self.url}/export", {"format": format}).getvalue()

    @property
    def text(self):
        return self.get()["text"]


@pytest.fixture
def owner(client, settings, tmp_path):
    settings.WEIR_HOME = tmp_path / "home"
    user = User.objects.create(username="owner")
    client.force_login(user)
    return user


@pytest.fixture
def tab(client, owner):
    return Tab(client, library.create(owner, xml=TRADES).id)


def import_files(client, **files):
    uploads = [
        SimpleUploadedFile(name.replace("_", "."), content) for name, content in files.items()
    ]
    return client.post("/api/projects/import", {"files": uploads})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_untouched_import_exports_byte_for_byte_even_after_a_save(client, owner, encoding):
    raw = TRADES.replace("\n", "\r\n").encode(encoding)
    tab = Tab(client, import_files(client, p_xml=raw).json()["id"])
    tab.post("/save")
    assert tab.export() == raw
    assert tab.get()["imported"]
    tab.send(HOUR)
    assert tab.export() == TRADES.replace("5 minutes", "1 hour").replace("\n", "\r\n").encode(
        encoding
    )


def test_a_package_goes_out_and_comes_back_with_its_files(client, tab):
    tab.upload("trades.csv", b"1,2")
    archive = tab.export("zip")
    assert zipfile.ZipFile(io.BytesIO(archive)).namelist() == [
        "model/model.xml",
        "test_files/trades.csv",
    ]
    again = Tab(client, import_files(client, p_zip=archive).json()["id"])
    assert (again.text, again.get("/files")[0]["size"]) == (TRADES, 3)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a_csv": b"1"}, "None of these files is a project"),
        ({"a_xml": b"<project>\n<"}, "line 2"),
        ({"a_xml": b"<rows/>"}, "its root is <rows>"),
        ({"a_zip": b"nonsense"}, "zip cannot be read"),
        ({"a_xml": b"<project/>", "b_xml": b"<project/>"}, "one at a time"),
    ],
)
def test_a_bad_import_says_why_and_leaves_nothing(client, owner, settings, files, reason):
    assert reason in import_files(client, **files).json()["detail"]
    assert list((settings.WEIR_HOME / "projects").iterdir()) == []


def test_data_files_go_where_the_xml_looks_for_them(client, owner):
    xml = TRADES.replace("/srv/esp/in", "@ESP_PROJECT_HOME@/data").encode()
    tab = Tab(client, import_files(client, p_xml=xml, trades_csv=b"1").json()["id"])
    assert [file["path"] for file in tab.get("/files")] == ["data/trades.csv"]
    assert tab.get("/needs")["inputs"] == []


def test_an_old_servers_paths_and_properties_are_listed_matched_and_remapped(client, owner):
    xml = TRADES.replace("price > 10", "price > @LEAST@").encode()
    tab = Tab(client, import_files(client, p_xml=xml, trades_csv=b"1").json()["id"])
    needs = tab.get("/needs")
    assert (needs["properties"], needs["prefixes"]) == (["LEAST"], ["/srv/esp/in"])
    assert needs["inputs"][0]["match"] == "@ESP_PROJECT_HOME@/test_files/trades.csv"
    tab.send({"op": "remapPaths", "prefix": "/srv/esp/in", "to": "@ESP_PROJECT_HOME@/test_files"})
    tab.send({"op": "setProperty", "name": "LEAST", "value": "3"})
    assert tab.get("/needs") == {"inputs": [], "properties": [], "prefixes": []}


def test_a_reply_holds_only_the_changed_window_and_a_splice_in_utf16_units(tab):
    reply = tab.send(HOUR)
    windows = reply["view"]["queries"][0]["windows"]
    assert [isinstance(window, str) for window in windows] == [True, True, False, True]
    units, splice = TRADES.encode("utf-16-le"), reply["splice"]
    parts = (
        units[: splice["from"] * 2],
        splice["insert"].encode("utf-16-le"),
        units[splice["to"] * 2 :],
    )
    assert b"".join(parts).decode("utf-16-le") == tab.text


def test_a_command_sent_twice_takes_effect_once(tab):
    add = op("addWindow", tag="window-union")
    first, second = (tab.send(add, id="same", base=0) for _ in range(2))
    assert first["outcome"]["created"] == second["outcome"]["created"] == ["Union"]
    assert tab.text.count("<window-union") == 1


def test_undo_covers_batches_and_gestures_as_one_step_each(tab):
    tab.send({"op": "batch", "commands": [HOUR, op("deleteWindows", windows=["Totals"])]})
    after_batch = tab.text
    for typed in ("t", "tr", "true"):
        tab.send(put(at("Big"), ["expression"], typed), gesture="typing")
    final = tab.text
    for command, expected in [
        ("undo", after_batch),
        ("undo", TRADES),
        ("redo", after_batch),
        ("redo", final),
    ]:
        tab.send({"op": command})
        assert tab.text == expected


def test_a_batch_with_a_refused_part_changes_nothing(tab):
    reply = tab.send({"op": "batch", "commands": [HOUR, op("connect", source="Big", target="Big")]})
    assert (reply["outcome"]["refused"], tab.text) == ("A window cannot feed itself.", TRADES)


def test_broken_xml_is_a_draft_that_shows_the_last_good_graph(tab):
    tab.send({"op": "text", "text": TRADES.replace("<edges>", "<edges")})
    view = tab.get()["view"]
    assert view["broken"]["line"] > 40 and len(view["queries"][0]["windows"]) == 4
    assert "Mend it in the XML view" in tab.send(HOUR)["outcome"]["refused"]
    assert tab.send({"op": "undo"})["view"]["broken"] is None


def test_a_fault_while_checking_leaves_the_text_and_undo_within_reach(tab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("weir.windows.copy.Copy.summary", lambda window: 1 / 0)
        assert "ZeroDivisionError" in tab.send(HOUR)["view"]["broken"]["message"]
        assert "1 hour" in tab.text
    assert tab.send({"op": "undo"})["view"]["broken"] is None


def test_a_stale_tab_never_overwrites_and_can_keep_both(client, tab):
    other = Tab(client, tab.project.id)
    other.send(HOUR)
    tab.send(EVERYTHING, status=409)
    edits = {"base": tab.revision, "commands": [EVERYTHING]}
    overlap = tab.post("/overlap", **edits)
    assert [overlap[side]["changes"][0]["subject"] for side in ("theirs", "mine")] == [
        "Recent",
        "Big",
    ]
    text = tab.post("/settle", keep="both", edits=edits)["text"]
    assert "1 hour" in text and "[true]" in text


def test_the_losing_side_of_a_clash_is_kept_as_a_version(client, tab):
    Tab(client, tab.project.id).send(HOUR)
    edits = {"base": 0, "commands": [put(at("Recent"), ["retention", "limit"], "2 days")]}
    assert tab.post("/overlap", **edits)["clash"]
    tab.post("/settle", 409, keep="both", edits=edits)
    assert "2 days" in tab.post("/settle", keep="mine", edits=edits)["text"]
    assert "1 hour" in tab.project.versions.get(number=2).text


def test_a_linked_folder_is_followed_and_never_overwritten(client, owner, tmp_path):
    model = tmp_path / "checkout/flow.xml"
    model.parent.mkdir()
    model.write_bytes(TRADES.encode())
    tab = Tab(client, library.link(owner, model.parent).id)
    assert library.link(owner, model) == tab.project

    model.write_bytes(TRADES.replace("threads", "cores").encode())
    tab.revision = tab.get("/state")["revision"]
    assert "cores" in tab.text

    tab.send(EVERYTHING)
    model.write_bytes(model.read_bytes().replace(b"5 minutes", b"1 hour"))
    assert tab.get("/state")["changedOnDisk"]
    tab.post("/save", 409)
    tab.post("/settle", keep="both")
    assert not tab.post("/save")["dirty"]
    assert all(part in model.read_bytes() for part in (b"cores", b"1 hour", b"[true]"))

    client.delete(tab.url)
    tab.post("/purge")
    assert model.exists()


@pytest.mark.parametrize("name", ["flow.xml", "model.xml"])
def test_a_loose_file_is_exported_and_copied_without_its_neighbours(client, owner, tmp_path, name):
    model = tmp_path / "downloads" / name
    model.parent.mkdir()
    model.write_text(piped("id*:int64", connector("fs", "pub", fstype="csv", fsname="in.csv")))
    for neighbour in ("in.csv", "taxes.csv"):
        model.with_name(neighbour).touch()

    def taken_along(tab):
        packed = zipfile.ZipFile(io.BytesIO(tab.export("zip"))).namelist()
        copied = [each["path"] for each in Tab(client, tab.post("/duplicate")["id"]).get("/files")]
        assert packed == [package.MODEL, *copied]
        return copied

    assert taken_along(Tab(client, library.link(owner, model).id)) == ["in.csv"]
    assert taken_along(Tab(client, library.link(owner, model.parent).id)) == ["in.csv", "taxes.csv"]
    tab = Tab(client, library.link(owner, model).id)
    drafts.replace(tab.project.draft, "<project")
    assert zipfile.ZipFile(io.BytesIO(tab.export("zip"))).namelist() == [package.MODEL, "in.csv"]


def among(folder, text, files):
    """A loose XML file, with other files around it."""
    for name, content in {"flow.xml": text, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder / "flow.xml"


def test_a_loose_files_versions_hold_only_the_code_that_it_uses(client, owner, tmp_path):
    used = {
        "rates.py": "import os, lib.a as a\nfrom lib import (\n  b,\n)",
        "lib/__init__.py": "",
        "lib/a.py": "from .c import x",
        "lib/b.py": "import rates",
        "lib/c.py": "",
        "requirements.txt": "",
    }
    unused = dict.fromkeys(["diary.py", "rates.lua", "lib/d.py", "c.py"], "private")
    model = among(tmp_path / "mixed", project(python_window("import rates")), used | unused)
    tab = Tab(client, library.link(owner, model).id)
    assert tab.project.versions.get().code == used
    assert set(zipfile.ZipFile(io.BytesIO(tab.export("zip"))).namelist()) == {package.MODEL, *used}

    tab.send({"op": "text", "text": "<project"})
    assert "private" not in str(tab.get("/compare", before=1, after="draft"))
    tab.post("/save")
    assert tab.project.versions.get(number=2).code == used


def test_a_loose_files_lua_is_followed_through_require(owner, tmp_path):
    used = {"first.lua": "", "main.lua": "require 'lib.a'", "lib/a/init.lua": ""}
    window = '<window-lua name="Code" require="first"><code>require("main")</code></window-lua>'
    unused = {"diary.lua": "", "main.py": "", "requirements.txt": ""}
    model = among(tmp_path / "mixed", project(window), used | unused)
    assert library.link(owner, model).versions.get().code == used


def test_a_restore_keeps_a_file_that_the_draft_no_longer_uses(client, owner, tmp_path):
    model = among(tmp_path / "mixed", project(python_window("import rates")), {"rates.py": "old"})
    tab = Tab(client, library.link(owner, model).id)
    tab.send({"op": "text", "text": project()})
    model.with_name("rates.py").write_text("new")
    tab.send({"op": "restore", "version": 1})
    assert model.with_name("rates.py").read_text() == "old"
    assert tab.project.versions.get(number=2).code == {"rates.py": "new"}


@pytest.mark.parametrize(
    ("file", "left_out"),
    [("in.csv", []), ("../far.csv", ["far.csv"]), (".in.csv", [".in.csv"]), ("no.csv", ["no.csv"])],
)
def test_what_a_package_leaves_out_is_listed(client, owner, tmp_path, file, left_out):
    files = ["in.csv", "../far.csv", ".in.csv", "taxes.csv", "../out.csv"]
    files += ["tests/kept/test.json", "dashboards/Main.json"]
    written = connector("fs", "sub", fstype="csv", fsname="../out.csv")
    model = among(
        tmp_path / "mixed", project(file=file, subscriber=written), dict.fromkeys(files, "")
    )
    left_out = [str(tmp_path / name) if name == "far.csv" else name for name in left_out]
    loose = Tab(client, library.link(owner, model).id)
    assert loose.get("/left-out") == [*left_out, "tests/kept", "dashboards/Main.json"]
    assert Tab(client, library.link(owner, model.parent).id).get("/left-out") == left_out


def test_a_save_that_fails_leaves_the_file_and_the_draft(tab, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    tab.send(HOUR)
    monkeypatch.setattr(package.os, "fsync", full)
    assert "disk is full" in tab.post("/save", 507)["detail"]
    assert tab.project.model_path.read_bytes() == TRADES.encode()
    assert tab.get()["dirty"] and "1 hour" in tab.text


def test_versions_are_named_compared_and_restored_with_their_code(tab):
    tab.post("/file/text", path="lib/f.py", text="x = 1\n")
    tab.post("/save", name="good")
    tab.send(HOUR)
    tab.post("/file/text", path="lib/f.py", text="x = 2\n")
    tab.post("/save")
    tab.post("/save")
    assert [(v["number"], v["name"]) for v in tab.get("/versions")] == [
        (3, ""),
        (2, "good"),
        (1, ""),
    ]
    changes = tab.get("/compare", before=2, after=3)["changes"]
    assert [(c["subject"], c["before"], c["after"]) for c in changes] == [
        ("Recent", "5 minutes", "1 hour"),
        ("Files", None, None),
    ]
    tab.send({"op": "restore", "version": 2})
    assert (tab.text, tab.get("/file/text", path="lib/f.py")["text"]) == (TRADES, "x = 1\n")


def test_rename_duplicate_and_the_bin(client, tab):
    def listed(**query):
        return sorted((p["name"], p["dirty"]) for p in client.get("/api/projects", query).json())

    tab.post("/rename", name="My trades")
    tab.upload("a.csv", b"1")
    copy = Tab(client, tab.post("/duplicate")["id"])
    assert listed() == [("My_trades", False), ("My_trades_copy", False)]
    client.delete(tab.url)
    assert listed(deleted=True) == [("My_trades", False)]
    tab.post("/undelete")
    client.delete(tab.url)
    tab.post("/purge")
    assert not tab.project.home.exists() and len(copy.get("/files")) == 1


def test_every_example_opens_with_nothing_missing(client, owner):
    examples = client.get("/api/examples").json()
    assert examples
    for example in examples:
        project = library.from_example(owner, example["name"])
        needs = client.get(f"/api/projects/{project.id}/needs").json()
        assert (needs["inputs"], needs["properties"]) == ([], []), example["name"]


def test_an_upload_replaces_other_content_only_when_told_to(tab):
    statuses = [tab.upload("a.csv", content).status_code for content in (b"1", b"1", b"2")]
    assert statuses == [200, 200, 409]
    tab.upload("a.csv", b"2", replace="true")
    assert tab.get("/file/text", path="test_files/a.csv")["text"] == "2"


@pytest.mark.parametrize(
    "path", ["../x", "/x", "a/../../x", ".git/config", "model/model.xml", "out/x"]
)
def test_file_routes_stay_inside_the_project(tab, tmp_path, path):
    (tab.project.home / "out").symlink_to(tmp_path)
    tab.post("/file/text", 400, path=path, text="")
    assert tab.client.get(f"{tab.url}/file", {"path": path}).status_code == 400


def test_a_stranger_finds_no_route_to_a_project(client, tab):
    client.force_login(User.objects.create(username="stranger"))
    parts = {"path": "a", "to": "b", "text": "", "query": "cq", "windows": [], "keep": "mine"}
    parts |= {"before": 1, "after": 1}
    body = parts | {"id": "1", "base": 0, "command": HOUR, "commands": []}
    routes = [(path, view) for path, view in router.path_operations.items() if "{uuid:id}" in path]
    for path, view in routes:
        url = "/api" + path.replace("{uuid:id}", str(tab.project.id)).replace("{int:number}", "1")
        for method in (method for each in view.operations for method in each.methods):
            if method == "POST" and path.endswith("/files"):
                response = tab.upload("a.csv", b"1")
            else:
                send = getattr(client, method.lower())
                data = {} if method == "GET" else {"data": body, "content_type": "application/json"}
                response = send(f"{url}?path=a&before=1&after=1", **data)
            assert response.status_code == 404, (method, path)
    assert client.get("/api/projects").json() == []


def test_renaming_a_file_updates_the_xml_and_saves_it_if_nothing_else_is_unsaved(tab):
    tab.upload("a.csv", b"1")
    tab.send(put(at("Trades", connector=0), ["file"], "test_files/a.csv"))
    tab.post("/file/rename", path="test_files/a.csv", to="test_files/b.csv")
    assert "test_files/b.csv" in tab.text and tab.get()["dirty"]
    tab.post("/save")
    tab.post("/file/rename", path="test_files/b.csv", to="in/c.csv")
    assert "[in/c.csv]" in tab.project.model_path.read_text()
    assert [each["path"] for each in tab.get("/files")] == ["in/c.csv"]


def test_a_saved_test_passes_after_a_rename_and_after_its_undo(client, owner):
    with (Path(__file__).parents[1] / "stored/0.1.0/package.zip").open("rb") as archive:
        tab = Tab(client, library.import_files(owner, [("package.zip", archive)]).id)
    rename = {"op": "renameWindow", "query": "cq", "window": "Totals", "name": "Sums"}
    for command, name in [(rename, "Sums"), ({"op": "undo"}, "Totals"), ({"op": "redo"}, "Sums")]:
        tab.send(command)
        assert f'name="{name}"' in tab.text
        assert check(tab.text, tab.project.home, "totals").passed
