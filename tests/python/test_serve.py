import contextlib
import http.client
import json
import os
import random
import resource
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import (
    DEADLINE,
    SHOP,
    SMALL,
    Server,
    clickmill,
    refusal,
    settings,
    shop_rows,
    train,
    wait_until,
)

ROWS = shop_rows(50, 3)
TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def server(model):
    with Server(model, "--max-body", "1MiB") as running:
        yield running


def metrics(server):
    families = text_string_to_metric_families(server.ask("/metrics")[1])
    return {
        sample.name + "".join(sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def send(server, data):
    """All that comes back before the server closes the connection."""
    with socket.create_connection(("127.0.0.1", server.port), DEADLINE) as raw:
        raw.sendall(data)
        return raw.makefile("rb").read().decode()


def test_names_may_be_in_any_case_or_order_or_left_out(server):
    row = ROWS[0]
    same = [row, {f" {name.upper()}": value for name, value in reversed(row.items())}]
    assert len(set(server.predict([*same, {**row, "trace": [1, {}], "size_text": "M"}]))) == 1
    without = {name: value for name, value in row.items() if name != "size"}
    missing = [{**row, "size": None}, {**row, "size": float("nan")}, {**without, "site": 1}]
    assert (
        set(server.predict(missing)) == {server.predict([without])[0]} != {server.predict(same)[0]}
    )
    assert server.predict([]) == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "not JSON"),
        ('{"rows": [{"size": 1}', "not JSON"),
        (b'{"rows": [{"colour": "\xe9"}]}', "UTF-8"),
        ('{"rows": []} {"rows": [{}]}', "goes on"),
        ('[{"size": 1}]', '{"rows": ['),
        ('{"rows": [{}, [1]]}', 'at rows[1]; send {"rows": ['),
        ('{"rows": [{"size": 1, "membre": true}]}', "did you mean member?"),
        ("{}", '"rows" once'),
        ('{"rows": [], "contxt": {}}', 'has "contxt"'),
        ('{"rows": [{"size": 1, "device": {"colour": "c1"}}]}', '"device" is an object'),
        ('{"rows": [{"user": 1, "size_cm": 2}]}', "did you mean size?"),
        ('{"rows": [{"size": 1, "customer": 2}]}', "the row lacks user"),
        ('{"rows": [{}, {"size": "big"}]}', 'rows[1]: size is "big", which is not a plain number'),
        ('{"rows": [{"size": 1x}]}', "rows[0]: size is not"),
        ('{"rows": [{"colour": ["a"]}]}', "colour is not"),
        ('{"rows": [{"tags": [[1]]}]}', "tags has an item"),
        ('{"rows": [{"at": "noon"}]}', "a date"),
        ('{"rows": [{"size": 1, "Size": 2}]}', "given twice"),
        ('{"rows": [{"size": 1, "color": "c1"}]}', "did you mean colour?"),
        ('{"rows": [{"features": 1}]}', 'no column "features"'),
        ('{"rows": [' + "{}," * 100_000 + "{}]}", "100,000 rows"),
        ('{"rows": [{"size": ' + "[" * 200_000 + "]" * 200_000 + "}]}", "size is not"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_gets_its_cause_and_keeps_the_connection(server, body, cause):
    connection = server.connect()
    status, answer = server.ask("/predict", body, connection=connection)
    assert status == 400
    assert cause in json.loads(answer)["error"]
    assert connection.sock
    assert server.predict(ROWS[:1], connection) == server.predict(ROWS[:1])


def test_a_mangled_body_is_scored_or_refused(server):
    rng, connection, statuses = random.Random(1), server.connect(), set()
    whole = json.dumps({"rows": [ROWS[1], {**ROWS[2], "more": [{"b": None}]}]})
    for _ in range(3000):
        body = whole
        for at in (rng.randrange(len(body)) for _ in range(rng.randint(1, 3))):
            body = body[:at] + rng.choice(["", *'{}[]",:\\ 1e-']) + body[at + rng.randrange(4) :]
        statuses.add(server.ask("/predict", body.encode(), connection=connection)[0])
    assert statuses == {200, 400}


def test_idle_connections_do_not_block_others(server):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as open_sockets:
        for i in range(1100):
            idle = socket.create_connection(("127.0.0.1", server.port), DEADLINE)
            open_sockets.enter_context(idle).sendall(b"GET /hea"[: i % 2 * 9])
        # Waiting for them to time out would take 30 s.
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=15)
        assert server.ask("/health", connection=connection)[0] == 200


def test_routes_and_what_clients_add_to_a_request(server):
    assert server.ask("/health") == (200, '{"status":"ok"}\n')
    assert "tags" in json.loads(server.ask("/model")[1])["columns"]
    assert [server.ask(path)[0] for path in ("/predict", "/" + "x" * 4000)] == [405, 404]
    assert server.ask("/" + "x" * 4000, "{}")[0] == 404
    body = json.dumps({"rows": ROWS}).encode()
    plain = server.ask("/predict", body)
    for name, value in {
        "Content-Type": "application/x-www-form-urlencoded",  # As from curl -d.
        "Accept-Encoding": "br, gzip",
        "Range": "bytes=0-3",
        "Expect": "100-continue",
    }.items():
        assert server.ask("/predict", body, {name: value}) == plain
    assert server.ask("/predict", iter([body[:99], body[99:]])) == plain
    assert server.ask("/predict", b"\xef\xbb\xbf" + body) == plain
    assert server.ask("/predict", body, {"Origin": "http://localhost:1"})[0] == 403


def test_what_is_too_large_is_refused_and_never_taken_for_a_request(server):
    large = b" " * (4 << 20)
    assert server.ask("/predict", large)[0] == 413
    assert server.ask("/predict", iter([large]))[0] == 413
    inner = b"GET /health HTTP/1.1\r\n\r\n"
    answer = send(server, b"POST /predict HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n" + inner)
    assert answer.count("HTTP/1.1") == 1
    assert " 413 " in answer
    assert " 400 " in send(server, b"GET /health HTTP/1.1\r\n" + b"A: b\r\n" * 20_000)
    assert server.predict(ROWS)


def test_a_slow_client_runs_out_of_time(model):
    with Server(model, "--timeout", 0.2) as server:
        assert " 408 " in send(server, b"POST /predict HTTP/1.1\r\nContent-Le")
        assert " 408 " in send(server, b"POST /predict HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")


def test_idle_clients_hold_up_nobody(server):
    idle = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(300)]
    assert server.predict(ROWS)
    for each in idle:
        each.close()


def test_concurrent_requests_share_batches_and_get_their_own_answers(log, tmp_path):
    clickmill("train", "--model", "dnn", "--data", log, *SHOP, "--out", tmp_path)
    with Server(tmp_path, "--threads", 1) as server:
        expected = server.predict(ROWS)
        before = metrics(server)
        connections = [server.connect() for _ in ROWS]
        for _ in range(10):
            for connection, row in zip(connections, ROWS, strict=True):
                connection.request("POST", "/predict", json.dumps({"rows": [row]}).encode())
            answers = [json.load(each.getresponse())["predictions"][0] for each in connections]
            assert answers == pytest.approx(expected, abs=1e-6)
        grown = {name: value - before[name] for name, value in metrics(server).items()}
    assert grown["clickmill_requests_total200"] == grown["clickmill_rows_total"] == 500
    assert grown["clickmill_request_seconds_bucket+Inf"] == 500
    assert 0 < grown["clickmill_batches_total"] < 500


def test_a_new_model_is_swapped_in_with_no_failed_request(model, log, tmp_path):
    live = shutil.copytree(model, tmp_path / "live")
    with Server(live) as server, ThreadPoolExecutor() as pool:
        done = threading.Event()
        seen = [server.predict(ROWS)]

        def keep_asking():
            connection, answers = server.connect(), set()
            while not done.is_set():
                answers.add(tuple(server.predict(ROWS, connection)))
            return answers

        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for name in ("fm", "gru"):
                clickmill(
                    "train",
                    "--model",
                    name,
                    "--data",
                    log,
                    *SHOP,
                    *SMALL,
                    "--out",
                    live,
                    "--overwrite",
                )
                server.wait_for(f"now serving {name}")
                seen.append(server.predict(ROWS))
        finally:
            done.set()
        for answer in set().union(*(client.result() for client in clients)):
            assert any(list(answer) == pytest.approx(each, abs=1e-5) for each in seen)
        assert seen[0] != seen[1] != seen[2]


def test_copying_a_model_over_itself_harms_nothing(model, tmp_path):
    live = shutil.copytree(model, tmp_path / "live")
    with Server(live) as server:
        expected = server.predict(ROWS)
        next(live.glob("*/table-0")).open("wb").close()
        assert server.predict(ROWS) == expected
        for _ in range(3):
            shutil.copytree(model, live, dirs_exist_ok=True, copy_function=shutil.copy)
            assert server.predict(ROWS) == expected
        server.wait_for("now serving")
        assert server.predict(ROWS) == expected


def test_a_model_that_is_half_copied_waits_for_the_rest(model, log, tmp_path):
    new, link = tmp_path / "new", tmp_path / "current"
    clickmill("train", "--model", "lr", "--data", log, *SHOP, "--out", new)
    table = next(new.glob("*/table-0"))
    whole = table.read_bytes()
    table.write_bytes(whole[:100])
    assert "table-0" in refusal("serve", new, "--port", 0)
    link.symlink_to(model)
    with Server(link) as server:
        old = server.predict(ROWS)
        (tmp_path / "next").symlink_to(new)
        (tmp_path / "next").rename(link)
        server.wait_for("still serving the old model: .*table-0")
        assert server.predict(ROWS) == old
        with table.open("ab") as file:
            file.write(whole[100:])
        wait_until(lambda: metrics(server)["clickmill_model_swaps_total"] == 1)
        assert server.predict(ROWS) != old


def test_a_gru_sees_the_history_in_its_request_and_nothing_else(log, tmp_path):
    own = settings("sequence.key=user", "sequence.time=at")
    train("gru", log, tmp_path, *own)
    untimed = [{**row, "user": 1, "at": None} for row in ROWS[:3]]
    with Server(tmp_path) as server:

        def last(*labels):
            return server.predict(
                [{**r, "label": y} for r, y in zip(untimed, labels, strict=True)]
            )[-1]

        assert last(1, 1, None) == last(1, 1, 0) != last(1, 0, None)
        mixed = json.dumps({"rows": [ROWS[0], untimed[1]]})
        assert "only some rows have at" in server.ask("/predict", mixed)[1]
        keyless = json.dumps({"rows": [untimed[0], {"size": 1}]})
        assert "only some rows have user" in server.ask("/predict", keyless)[1]
        assert (
            "did you mean label?"
            in server.ask("/predict", '{"rows": [{"size": 1, "click": 1}]}')[1]
        )


def test_a_token_guards_all_but_health(model):
    with Server(model, token=TOKEN) as server:
        assert server.predict(ROWS)
        for given in ("", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}", TOKEN):
            wrong = {"Authorization": given}
            assert server.ask("/predict", '{"rows": []}', wrong)[0] == 401
            statuses = [
                server.ask(path, None, wrong)[0] for path in ("/metrics", "/model", "/health")
            ]
            assert statuses == [401, 401, 200]
        assert TOKEN not in server.said


def test_it_does_not_start_where_that_would_be_unsafe(model, server):
    plain = {name: value for name, value in os.environ.items() if name != "CLICKMILL_TOKEN"}
    assert "CLICKMILL_TOKEN" in refusal("serve", model, "--host", "0.0.0.0", "--port", 0, env=plain)
    assert "16" in refusal("serve", model, "--port", 0, env={**plain, "CLICKMILL_TOKEN": "x"})
    assert "in use" in refusal("serve", model, "--port", server.port)


def test_a_request_that_has_begun_is_answered_at_the_end(model):
    with Server(model) as server:
        connection = server.connect()
        expected = server.predict([{}], connection)
        connection.putrequest("POST", "/predict")
        connection.putheader("Content-Length", "14")
        connection.endheaders(b'{"rows"')
        server.process.terminate()

        def closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", server.port)) != 0

        wait_until(closed)
        connection.send(b": [{}]}")
        assert json.load(connection.getresponse())["predictions"] == expected
        assert server.process.wait(DEADLINE) == 0
