import gzip
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import pytest

from tests.harness import START, project, source
from weir.driver.clock import VirtualClock
from weir.driver.driver import Driver
from weir.kernels.chunk import Chunk
from weir.model.convert import SECOND
from weir.model.errors import WeirError
from weir.model.events import Event, Op
from weir.model.plan import make_plan
from weir.runtime.ports import RunInfo

PAIR = "id*:int64,s:string"


def fs(direction, name, fstype="csv", **properties):
    properties |= {"type": direction, "fsname": name, "fstype": fstype}
    listed = "".join(f'<property name="{k}">{v}</property>' for k, v in properties.items())
    return f'<connector class="fs" name="{direction}"><properties>{listed}</properties></connector>'


def lines(ids):
    return "".join(f"i,n,{n},v{n}\n" for n in ids)


def inserts(ids):
    return [Event(Op.INSERT, (n, f"v{n}")) for n in ids]


@pytest.fixture
def plan(tmp_path):
    def make(*connectors, attributes='index="pi_EMPTY" insert-only="true"'):
        inner = f"<connectors>{''.join(connectors)}</connectors>"
        return make_plan(project(source(PAIR, "in", attributes, inner)), tmp_path, tmp_path)

    return make


def run(plan, **options):
    driver, rows = Driver(plan, **options), []
    driver.watch("in", lambda chunk: rows.extend(chunk.rows()))
    driver.run()
    return rows


class Recorder:
    """The driver's side of a connector, for tests that stop and resume one at chosen places."""

    info = RunInfo("run", checkpointed=True)
    stopping = False

    def __init__(self, *while_waiting):
        self.time, self.rows, self.marks, self.logs = START, [], [], []
        self.while_waiting = list(while_waiting)

    def now(self):
        return self.time

    def report(self, **status):
        pass

    def log(self, level, message):
        self.logs.append(message)

    def wait(self, seconds):
        self.stopping = not self.while_waiting
        if self.while_waiting:
            self.while_waiting.pop(0)()
        return not self.stopping

    def put(self, chunk, position=None):
        self.rows += chunk.rows()
        self.marks.append((len(self.rows), json.loads(json.dumps(position))))
        return True


def publish(connector, feed, position=None):
    publisher = connector.publisher()
    try:
        if position:
            publisher.seek(position)
        publisher.publish(feed)
    finally:
        publisher.close()
    return feed


def write(connector, port, *steps, prepared=None):
    """Prepares after each step. Returns the sink, still open, and what was prepared."""
    sink, kept = connector.sink(), []
    sink.open(port, prepared)
    for ids in steps:
        sink.write(Chunk.from_events(connector.window.output, inserts(ids)))
        kept.append(json.loads(json.dumps(sink.prepare())))
    return sink, kept


def test_a_file_is_repeated_without_its_header_up_to_the_limit(plan, tmp_path):
    (tmp_path / "in.csv").write_bytes(b"id|s\n1|a\0\n2|b")
    plain = {"addcsvopcode": "true", "addcsvflags": "normal", "csvfielddelimiter": "|"}
    reader = fs("pub", "in.csv", header=1, repeatcount=9, maxevents=3, stripnullsfromcsv=1, **plain)
    run(plan(reader, fs("sub", "new/out.csv", header="true")))
    assert (tmp_path / "new/out.csv").read_text() == "id,s\nI,N, 1,a\nI,N, 2,b\nI,N, 1,a\n"


def test_a_bad_line_fails_the_run_unless_it_is_skipped_and_kept(plan, tmp_path):
    (tmp_path / "in.csv").write_text("i,n,1,a\ni,n,x,b\ni,n,3,c\n")
    with pytest.raises(WeirError, match=r"in\.csv, line 2, column 5: field 'id'"):
        run(plan(fs("pub", "in.csv")))
    rejected = []
    rows = run(plan(fs("pub", "in.csv", ignoreparseerrors="true")), on_reject=rejected.append)
    assert rows == [(1, "a"), (3, "c")]
    assert [(each.line, each.column, each.text) for each in rejected] == [(2, 5, "i,n,x,b")]


def test_a_sample_shows_good_and_bad_lines(plan, tmp_path):
    (tmp_path / "in.csv").write_text("i,n,1,a\ni,n,x,b\n")
    good, bad = plan(fs("pub", "in.csv")).connectors[0].sample()
    assert (good["raw"], good["values"]) == ("i,n,1,a", ["1", "a"])
    assert (bad["line"], bad["error"]) == (2, "field 'id': 'x' is not a number")


def test_a_missing_input_warns_when_checking_and_fails_before_any_output(plan, tmp_path):
    missing = plan(fs("pub", "in.csv"), fs("sub", "out.csv"))
    assert [each.severity for each in missing.problems] == ["warning"]
    with pytest.raises(WeirError, match="does not exist"):
        run(missing)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("connectors", "message"),
    [
        ([fs("pub", "a.csv"), fs("sub", "./a.csv")], "q/in/pub reads ./a.csv too"),
        ([fs("sub", "a.csv"), fs("sub", "a.csv")], "writes a.csv too"),
        ([fs("sub", "a", "hdat")], "closed format"),
        ([fs("sub", "a", dateformat="yyyy-MM-dd")], "has no directive"),
        ([fs("pub", "a", csvfielddelimiter="ab")], "can't separate values"),
        ([fs("pub", "a", encoding="klingon")], "is not an encoding"),
        ([fs("pub", ":9", "parquet")], "can't be read from a socket"),
    ],
)
def test_checking_refuses(plan, connectors, message):
    [error] = plan(*connectors).errors
    assert message in error.message


@pytest.mark.parametrize(
    ("name", "local"), [("a/b.csv", True), ("../b.csv", False), ("/b.csv", False), (":9", False)]
)
def test_only_the_output_folder_is_local(plan, name, local):
    assert plan(fs("sub", name)).connectors[0].is_local() is local


FILES = [("csv", "f.csv"), ("csv", "f.csv.gz"), ("json", "f"), ("xml", "f"), ("parquet", "f")]


@pytest.mark.parametrize(("kind", "name"), FILES)
def test_a_publisher_resumes_anywhere_but_not_in_a_changed_file(plan, kind, name):
    [output] = plan(fs("sub", name, kind)).connectors
    write(output, Recorder(), range(17_000 if kind == "parquet" else 1500))[0].close()
    [connector] = plan(fs("pub", name, kind, repeatcount=1)).connectors
    whole = publish(connector, Recorder())
    assert len(whole.marks) >= 4
    for count, position in whole.marks[:: len(whole.marks) // 3]:
        assert publish(connector, Recorder(), position).rows == whole.rows[count:]
    for ids in range(5), range(1, 2000):
        write(output, Recorder(), ids)[0].close()
        with pytest.raises(WeirError, match="was replaced or cut"):
            publish(connector, Recorder(), whole.marks[0][1])


@pytest.mark.parametrize("ended", [False, True])
@pytest.mark.parametrize(("kind", "name"), FILES)
def test_a_sink_resumes_as_if_undisturbed(plan, tmp_path, kind, name, ended):
    [output] = plan(fs("sub", name, kind)).connectors
    sink, [prepared, _] = write(output, Recorder(), [1, 2], [3, 99])
    (sink.close if ended else sink.file.close)()
    write(output, Recorder(), [3], [4], prepared=prepared)[0].close()
    assert run(plan(fs("pub", name, kind))) == [(n, f"v{n}") for n in (1, 2, 3, 4)]
    assert [path.name for path in tmp_path.iterdir()] == [name]
    (tmp_path / name).write_bytes(b"")
    with pytest.raises(WeirError, match="was removed or cut"):
        write(output, Recorder(), prepared=prepared)


def test_files_rotate_by_size_whatever_the_chunks_and_across_a_resume(plan, tmp_path):
    [output] = plan(fs("sub", "out.csv.gz", header="true", maxfilesize=25)).connectors
    sink, [prepared, _] = write(output, Recorder(), [1, 2, 3, 4], range(10, 30))
    sink.file.close()
    write(output, Recorder(), [5], [6, 7], prepared=prepared)[0].close()
    paths = sorted(tmp_path.iterdir())
    assert paths[0].name == "out_2023_11_14_22_13_20_000000.csv.gz"
    assert [gzip.decompress(path.read_bytes()).decode() for path in paths] == [
        "id,s\n" + "".join(f"I,N, {n},v{n}\n" for n in ids) for ids in ([1, 2], [3, 4], [5, 6], [7])
    ]


def test_files_rotate_by_time(plan, tmp_path):
    [output] = plan(fs("sub", "out.json", "json", periodicity=10)).connectors
    port = Recorder()
    sink, _ = write(output, port)
    for seconds in 1, 9, 10:
        port.time = START + seconds * SECOND
        sink.write(Chunk.from_events(output.window.output, inserts([seconds])))
    port.time += 10 * SECOND
    sink.flush()
    sink.close()
    files = [json.loads(path.read_text()) for path in sorted(tmp_path.iterdir())]
    assert [[block[0]["id"] for block in file] for file in files] == [[1, 9], [10], []]


def test_duckdb_reads_the_changes_in_a_parquet_file(plan, tmp_path):
    (tmp_path / "in.csv").write_text("i,n,1,a\nu,n,1,b\n")
    both = plan(fs("pub", "in.csv"), fs("sub", "out", "parquet", collapse="true"), attributes="")
    run(both, clock=VirtualClock(START))
    rows = duckdb.read_parquet(str(tmp_path / "out")).fetchall()
    assert rows == [("I", 1, "a"), ("U", 1, "b")]
    assert run(plan(fs("pub", "out", "parquet"), attributes="")) == [(1, "a"), (1, "b"), (1, "a")]


def test_a_damaged_gzip_file_is_an_error(plan, tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress(lines(range(100)).encode())[:-20])
    with pytest.raises(WeirError, match="damaged or cut short"):
        run(plan(fs("pub", "in.gz")))


def test_a_growing_file_gives_whole_lines_and_survives_an_editor_and_rotation(plan, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("i,n,1,v1\ni,n,2,v")

    def append():
        with path.open("a") as file:
            file.write("2\n")

    def save_as_new(ids):
        (tmp_path / "new").write_text(lines(ids))
        (tmp_path / "new").replace(path)

    [connector] = plan(fs("pub", "in.csv", growinginputfile="true")).connectors
    steps = [append, lambda: save_as_new([1, 2, 3]), list, lambda: save_as_new([4]), list]
    feed = publish(connector, Recorder(*steps))
    assert feed.rows == [(n, f"v{n}") for n in (1, 2, 3, 4)]
    assert len(feed.logs) == 1


class Log:
    """A growing in.csv, and what happens to such files."""

    def __init__(self, plan, folder):
        self.path, self.rotated = folder / "in.csv", folder / "in.csv.1"
        self.path.write_text(lines([1, 2]))
        [self.connector] = plan(fs("pub", "in.csv", growinginputfile="true")).connectors

    def follow(self, *steps, position=None):
        """The ids that are published. Each step is followed by a few quiet polls."""
        polls = [each for step in (*steps, list) for each in (step, list, list)]
        feed = publish(self.connector, Recorder(*polls), position)
        self.position = feed.marks[-1][1] if feed.marks else position
        return [row[0] for row in feed.rows]

    def add(self, path, *ids):
        with path.open("a") as file:
            file.write(lines(ids))

    def rename(self):
        self.path.rename(self.rotated)
        self.path.touch()

    def copy_and_cut(self):
        self.rotated.write_bytes(self.path.read_bytes())
        self.path.write_text("")


@pytest.fixture
def log(plan, tmp_path):
    return Log(plan, tmp_path)


def test_a_growing_file_that_is_cut_and_refilled_between_reads_is_read_from_the_top(log):
    assert log.follow(lambda: log.path.write_text(lines([3, 4, 5]))) == [1, 2, 3, 4, 5]


def test_a_growing_file_that_is_slowly_saved_in_place_repeats_nothing(log):
    assert log.follow(lambda: log.path.write_text(""), lambda: log.add(log.path, 1, 2, 3)) == [
        1,
        2,
        3,
    ]


def test_a_rotated_file_is_followed_until_its_writer_moves_on(log):
    late, moved = lambda: log.add(log.rotated, 3), lambda: log.add(log.path, 4)
    assert log.follow(log.rename, late, moved) == [1, 2, 3, 4]


@pytest.mark.parametrize("rotate", [Log.rename, Log.copy_and_cut])
@pytest.mark.parametrize("away", [False, True])
def test_lines_that_were_rotated_away_unread_are_published(log, rotate, away):
    def add_and_rotate():
        log.add(log.path, 3)
        rotate(log)
        log.add(log.path, 4, 5, 6, 7)

    if away:
        read = log.follow()
        add_and_rotate()
        read += log.follow(position=log.position)
    else:
        read = log.follow(add_and_rotate)
    assert read == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("rotate", [Log.rename, Log.copy_and_cut])
def test_files_that_came_and_went_while_an_older_one_was_read_are_published(log, rotate):
    def rotate_thrice():
        for n in 3, 4, 5:
            log.add(log.path, n)
            rotate(log)
            os.utime(log.rotated.rename(log.path.with_name(f"in.csv.{9 - n}")), (n, n))
        log.add(log.path, 6)

    os.utime(log.path, (2, 2))
    log.add(log.path.with_name("in.csv.9"), 0)
    assert log.follow(rotate_thrice, list, list) == [1, 2, 3, 4, 5, 6]


def test_late_lines_in_a_file_that_was_left_do_not_repeat_it(log):
    def move_on():
        log.rename()
        log.add(log.path, 3)

    def rotate_again():
        log.add(log.rotated, 99)
        os.utime(log.rotated.rename(log.path.with_name("in.csv.2")), (1, 1))
        log.rename()
        log.add(log.path, 4)

    assert log.follow(move_on, rotate_again) == [1, 2, 3, 4]


def test_a_resume_after_two_rotations_is_refused(log):
    log.follow()
    os.utime(log.path.rename(log.path.with_name("in.csv.2")), (0, 0))
    log.add(log.rotated, 3, 4)
    log.add(log.path, 5, 6)
    with pytest.raises(WeirError, match="was replaced or cut"):
        log.follow(position=log.position)


@pytest.mark.parametrize("header", ["", "op,flags,id,s\n"])
class TestAFileWithNoRowsYet:
    """Any file begins as this one does, so its text can't show that it was rotated."""

    @pytest.fixture
    def log(self, plan, tmp_path, header):
        log = Log(plan, tmp_path)
        [log.connector] = plan(
            fs("pub", "in.csv", growinginputfile="true", header=int(bool(header)))
        ).connectors
        log.path.write_text(header)
        log.rotated.write_text(header + lines([0]))
        return log

    def fill_and_rotate(self, log, header, *ids, rotate=Log.rename):
        log.add(log.path, *ids)
        older = log.path.with_name(f"in.csv.{len(list(log.path.parent.iterdir()))}.gz")
        older.write_bytes(gzip.compress(log.rotated.read_bytes()))
        os.utime(older, (0, 0))
        rotate(log)
        log.path.write_text(header)

    @pytest.mark.parametrize("rotate", [Log.rename, Log.copy_and_cut])
    def test_rows_that_were_rotated_away_during_a_stop_are_published(self, log, header, rotate):
        assert log.follow() == []
        self.fill_and_rotate(log, header, 1, 2, rotate=rotate)
        log.add(log.path, 3)
        assert log.follow(position=log.position) == [1, 2, 3]

    def test_a_file_that_was_rotated_before_is_not_read(self, log, header):
        log.follow()
        log.add(log.path, 1)
        os.utime(log.rotated)
        assert log.follow(position=log.position) == [1]

    def test_a_rotation_that_was_followed_is_not_read_again(self, log, header):
        assert log.follow(lambda: self.fill_and_rotate(log, header, 1)) == [1]
        log.add(log.path, 2)
        assert log.follow(position=log.position) == [2]

    def test_a_quiet_rotation_hides_no_earlier_one(self, log, header):
        log.follow()
        self.fill_and_rotate(log, header, 1)
        self.fill_and_rotate(log, header)
        log.add(log.path, 2)
        assert log.follow(position=log.position) == [1, 2]

    def test_two_rotations_are_refused(self, log, header):
        log.follow()
        self.fill_and_rotate(log, header, 1)
        self.fill_and_rotate(log, header, 2)
        with pytest.raises(WeirError, match="was replaced or cut"):
            log.follow(position=log.position)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(driver):
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(driver.run)
        try:
            yield
            done.result(60)
        finally:
            driver.stop()


def test_a_listener_takes_several_senders_and_a_sink_connects(plan):
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as server:
        out = fs("sub", f"127.0.0.1:{server.getsockname()[1]}", "json")
        driver = Driver(plan(fs("pub", f":{port}", maxevents=2), out))
        driver.open()
        with running(driver), socket.create_connection(("127.0.0.1", port)) as first:
            first.sendall(b"i,n,2,")
            with socket.create_connection(("127.0.0.1", port)) as second:
                second.sendall(b"i,n,1,a")
            with server.accept()[0] as peer, peer.makefile() as file:
                first.sendall(b"b\n")
                blocks = json.load(file)
    assert [block[0]["s"] for block in blocks] == ["a", "b"]


def test_a_connection_is_retried_until_its_peer_listens(plan):
    retried, rows = threading.Event(), []
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        reader = fs("pub", f"127.0.0.1:{server.getsockname()[1]}")
        driver = Driver(plan(reader), on_log=lambda entry: retried.set())
        driver.watch("in", lambda chunk: rows.extend(chunk.rows()))
        with running(driver):
            assert retried.wait(60)
            server.listen()
            with server.accept()[0] as peer:
                peer.sendall(lines([1]).encode())
    assert rows == [(1, "v1")]
