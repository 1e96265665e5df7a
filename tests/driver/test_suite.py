"""Saved tests, as the command line shows them."""

import json

import pytest

from tests.docs.manual import sample
from tests.driver.test_testrun import Bench
from tests.samples import averages, project, python_window, trades
from weir.cli.main import main
from weir.driver.suite import keeping
from weir.editing.commands import run_command
from weir.editing.splice import apply
from weir.model.errors import WeirError


class Kept(Bench):
    def keep(self, text, csv, **options):
        self.run(text, csv, **options)
        (self.home / "model.xml").write_text(text)
        self.test = self.home / "tests" / "kept"
        return keeping.keep(None, str(self.folder), str(self.home), "kept", True)

    def edit(self, file, old, new):
        path = self.home / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def command(self, **command):
        """Edits the project as Studio does, and returns the new text."""
        model = self.home / "model.xml"
        text = model.read_text()
        model.write_text(apply(text, run_command(text, command, self.home).splices))
        return model.read_text()

    def rename(self, window, name, query="cq"):
        return self.command(op="renameWindow", query=query, window=window, name=name)

    def allow(self, **leeway):
        file = self.test / "test.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | leeway))

    def weir(self):
        status = main(["test", str(self.home)])
        return status, "".join(self.capsys.readouterr())


@pytest.fixture
def kept(tmp_path, virtual_runs, capsys):
    bench = Kept(tmp_path)
    bench.capsys = capsys
    return bench


def test_a_kept_run_passes_without_its_file_and_shows_the_first_difference(kept):
    kept.keep(averages(), trades(10))
    (kept.home / "trades.csv").unlink()
    first = (kept.test / "expected/cq/Mean.jsonl").read_text().splitlines()[0]
    assert first == '{"_op": "I", "name": "a", "mean": 3.0}'
    assert kept.weir()[0] == 0

    kept.edit("model.xml", "ESP_aAve", "ESP_aSum")
    status, said = kept.weir()
    assert status == 1
    _, _, documented = sample("testing", "$ weir test").partition("\n")
    assert said.replace("kept", "test") == documented

    kept.edit("model.xml", "price > 2", "price > 3")
    assert "Event 1 of Dear differs" in kept.weir()[1]


@pytest.mark.parametrize(
    ("leeway", "status"),
    [
        ({}, 1),
        ({"tolerance": {"mean": 0.01}}, 0),
        ({"tolerance": {"Mean.mean": 0.001, "mean": 1}}, 1),
        ({"ignore": ["Mean.mean"]}, 0),
        ({"ignore": ["Dear.mean"]}, 1),
    ],
)
def test_tolerances_and_ignored_fields(kept, leeway, status):
    kept.keep(averages(), trades(10))
    kept.edit("tests/kept/expected/cq/Mean.jsonl", "3.0", "3.01")
    kept.allow(**leeway)
    assert kept.weir()[0] == status


def test_an_int64_is_compared_exactly_and_missing_or_extra_events_fail(kept):
    kept.keep(averages(), f"{2**53 + 1},a,5,0\n")
    file = "tests/kept/expected/cq/Dear.jsonl"
    line = (kept.home / file).read_text()
    kept.edit(file, str(2**53 + 1), str(2**53))
    assert f"expected {2**53}, got {2**53 + 1}" in kept.weir()[1]
    (kept.home / file).write_text(line * 2)
    assert "Event 2 of Dear never came" in kept.weir()[1]
    (kept.home / file).write_text("")
    assert "Event 1 of Dear was not expected" in kept.weir()[1]


def test_a_test_follows_renames_and_still_fits_the_text_before_each(kept):
    kept.keep(averages(), trades(10))
    kept.edit("tests/kept/expected/cq/Mean.jsonl", "3.0", "3.01")
    kept.allow(tolerance={"Mean.mean": 0.1})
    texts = [
        averages(),
        kept.rename("Trades", "Deals"),
        kept.rename("Mean", "Average"),
        kept.rename("Dear", "Mean"),
        kept.command(op="renameQuery", query="cq", name="main"),
        kept.rename("Average", "Dear", "main"),
    ]
    for text in texts:
        (kept.home / "model.xml").write_text(text)
        assert kept.weir()[0] == 0
    kept.edit("model.xml", "ESP_aAve", "ESP_aSum")
    said = kept.weir()[1]
    assert "Event 3 of Dear differs" in said and "expected/cq/Mean.jsonl:3" in said


def test_renaming_back_leaves_no_trace(kept):
    kept.keep(averages(), trades(3))
    kept.rename("Mean", "Average")
    assert "metadata" not in kept.rename("Average", "Mean")


def test_a_test_that_is_replaced_after_renames_takes_the_new_names(kept):
    kept.keep(averages(), trades(10))
    kept.allow(ignore=["Mean.mean"])
    kept.rename("Mean", "Average")
    kept.keep(kept.rename("Dear", "Mean"), trades(10))
    assert json.loads((kept.test / "test.json").read_text())["ignore"] == ["Average.mean"]
    assert kept.weir()[0] == 0


def test_a_window_that_is_gone_fails_the_test(kept):
    kept.keep(averages(), trades(3))
    kept.rename("Mean", "Average")
    kept.edit("model.xml", 'name="Average"', 'name="Other"')
    kept.edit("model.xml", 'target="Average"', 'target="Other"')
    assert "events of 'cq/Mean', and the project has no such window" in kept.weir()[1]


def test_users_code_is_under_test(kept):
    kept.keep(project(python_window("data['price'] += 1")), trades(3))
    assert kept.weir()[0] == 0
    kept.edit("model.xml", "+= 1", "+= 2")
    assert "price: expected 2.0, got 3.0" in kept.weir()[1]


def test_expiry_by_the_clock_repeats(kept):
    text = averages().replace(' field="time">3 seconds', ">20 milliseconds")
    text = text.replace("<project ", '<project heartbeat-interval="10 milliseconds" ')
    kept.keep(text, trades(20), pace="rate", speed=100)
    assert '"_op": "D"' in (kept.test / "expected/cq/Recent.jsonl").read_text()
    assert kept.weir()[0] == 0


def test_a_long_run_is_cut_to_its_first_events(kept, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_EVENTS", 7)
    assert kept.keep(averages(), trades(10)) == {"name": "kept", "events": 7, "whole": False}
    assert kept.weir()[0] == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("input/cq/Trades.jsonl", "2.0", '"x"', "Trades.jsonl, line 2: price: 'x' is not a number"),
        ("expected/cq/Mean.jsonl", "{", "", "Mean.jsonl, line 1: it is not JSON"),
        ("test.json", '"ignore"', '"ignroe"', "test.json, ignroe"),
        ("clock.csv", ",1,false", "", "clock.csv, line 2"),
    ],
)
def test_a_damaged_test_fails_and_names_the_place(kept, file, old, new, message):
    kept.keep(averages(), trades(5))
    kept.edit(f"tests/kept/{file}", old, new)
    status, said = kept.weir()
    assert status == 1
    assert message in said


def test_keeping_replaces_only_a_test(kept):
    (kept.home / "tests/kept").mkdir(parents=True)
    (kept.home / "tests/kept/mine.txt").write_text("mine")
    with pytest.raises(WeirError, match="not a saved test"):
        kept.keep(averages(), trades(5))
    assert (kept.test / "mine.txt").exists()
    assert "has no tests" in kept.weir()[1]
