import html
import json
import re
import shutil

import numpy as np
import pytest
from support import (
    SHOP,
    SMALL,
    clickmill,
    predictions,
    refusal,
    run,
    settings,
    shop_rows,
    train,
    write_csv,
)

# A page may run no script, so the one that looks at it holds it in a frame.
FRAME = """<iframe src="{page}" style="width:{width}px;height:900px"></iframe><pre id="seen"></pre>
<script>onload = () => {{
  const page = frames[0].document, all = (what, from = page) => [...from.querySelectorAll(what)];
  all("details").forEach(part => part.open = true);
  seen.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    tags: [...new Set(all("*").map(each => each.localName))],
    attributes: [...new Set(all("*").flatMap(each => each.getAttributeNames()))],
    text: page.body.textContent,
    cards: all(".card").map(card => ({{
      title: card.querySelector("h3")?.textContent,
      rows: all("tr", card).map(row => [...row.cells].map(cell => cell.textContent)),
      lines: all("polyline", card).map(line => [...line.points].map(at => [at.x, at.y])),
      dots: all("circle", card).length,
      drawn: card.querySelector("svg")?.getBoundingClientRect().width,
    }})),
  }});
}}</script>"""
HOSTILE = '"><img src=x onerror=alert(1)></td><script>&amp;'


def in_browser(page, width=1280):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium")
    page.read_text(encoding="utf-8")
    frame = page.with_name("frame.html")
    frame.write_text(FRAME.format(page=page.name, width=width))
    flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = run("chromium", *flags, f"--user-data-dir={page.parent / 'profile'}", frame)
    seen = json.loads(html.unescape(re.search(r'id="seen">(.*?)</pre>', dom, re.DOTALL)[1]))
    assert seen["overflow"] == 0
    assert not {"script", "img", "link"} & set(seen["tags"])
    assert not {"src", "href", "onerror"} & set(seen["attributes"])
    return seen, {card.get("title"): card for card in seen["cards"]}


@pytest.mark.parametrize("name", ["fide", "sefm"])
def test_its_figures_are_those_of_the_predictions(name, log, tmp_path):
    rows = shop_rows(3000, 2)
    test = write_csv(tmp_path / "test.csv", rows)
    out = tmp_path / "model"
    more = settings("data.few_values=1000")
    result = train(
        name, log, out, "--valid", log, "--test", test, "--epochs", 2, "--workers", 2, *more
    )
    seen, cards = in_browser(out / "report.html")

    assert seen["cards"][0]["rows"][:2] == [["AUC"], [f"{result['test']['auc']:.4f}"]]
    x, y = np.array(cards["ROC curve"]["lines"][0]).T
    area = np.trapezoid((y - y[0]) / (y[-1] - y[0]), (x - x[0]) / (x[-1] - x[0]))
    assert area == pytest.approx(result["test"]["auc"], abs=2e-3)
    assert cards["Calibration"]["dots"] == 10
    assert cards["Learning curve"]["dots"] == 2
    assert len(cards["Learning curve"]["lines"][0]) > 4

    scored = np.array([[row["label"] for row in rows], predictions(out, test)])
    groups = [("colour", "c2", lambda v: v == "c2"), ("size", "(missing)", lambda v: v is None)]
    for column, group, holds in groups:
        chosen = np.array([holds(row[column]) for row in rows])
        shown = next(row[2:] for row in cards[column]["rows"] if row[0] == group)
        expected = [*scored[:, chosen].mean(1), chosen.mean()]
        assert [float(cell[:-1]) / 100 for cell in shown] == pytest.approx(expected, abs=7e-4)
    assert sum(row[0].startswith("t") for row in cards["tags"]["rows"]) == 8
    assert "Monday" in [row[0] for row in cards["at (weekday)"]["rows"]]

    tables = [card["rows"] for card in seen["cards"] if card["rows"]]
    rises = [float(row[2]) for table in tables if table[0][-1] == "±" for row in table[1:]]
    assert len(rises) == 7
    assert rises == sorted(rises, reverse=True)
    assert "worker" in seen["text"]
    assert "model.width 32" in seen["text"]


@pytest.mark.parametrize("width", [340, 1280])
def test_names_and_values_stay_text_at_any_width(width, tmp_path):
    values = [HOSTILE, "caf\udce9", "W" * 300]
    rows = [
        {"label": i % 7 % 2, HOSTILE: values[i % 3], "W" * 300: f"v{i % 2}"} for i in range(900)
    ]
    data = write_csv(tmp_path / "<b>.csv", rows)
    out = tmp_path / "<img src=x>"
    clickmill("train", "--model", "fide", "--data", data, "--valid", data, *SMALL, "--out", out)
    seen, cards = in_browser(out / "report.html", width)
    assert {HOSTILE, "caf\ufffd"} <= {row[0] for row in cards[HOSTILE]["rows"]}
    assert "<img src=x>" in seen["text"]
    assert 240 < cards["ROC curve"]["drawn"] < width


def test_several_models_share_the_plots(model, log, tmp_path):
    study = tmp_path / "study"
    command = [
        "compare",
        "--data",
        log,
        *SHOP,
        "--models",
        "lr,fm",
        "--seeds",
        2,
        "--group",
        "user",
    ]
    assert "per group" in clickmill(*command, "--out", study)
    seen, cards = in_browser(study / "report.html", 340)
    assert len(cards["ROC curve"]["lines"]) == 2
    assert "±" in seen["text"]
    assert clickmill("report", study) == f"{study}/runs.html\n"
    assert "fm train.seed=2" in (study / "runs.html").read_text()

    assert "--data FILE" in (model / "report.html").read_text()
    assert clickmill("report", study, model, "--data", log, cwd=tmp_path) == "report.html\n"
    seen, cards = in_browser(tmp_path / "report.html")
    assert len(cards["ROC curve"]["lines"]) == 5
    auc = json.loads(clickmill("eval", model, "--data", log, "--json"))["auc"]
    assert seen["cards"][0]["rows"][-1][1] == f"{auc:.4f}"


def test_a_rare_value_is_in_neither_the_page_nor_the_model(tmp_path):
    rows = [{"label": i % 2, "mail": "secret" if i < 19 else f"common{i % 3}"} for i in range(200)]
    data = write_csv(tmp_path / "log.csv", rows)
    clickmill("train", "--model", "lr", "--data", data, "--valid", data, "--out", tmp_path / "m")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "m").rglob("*") if path.is_file())
    assert b"common1" in stored
    assert b"secret" not in stored


def test_a_page_that_is_not_ours_is_kept(log, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    train("lr", log, tmp_path)
    assert "left as it is" in refusal("report", tmp_path)
    assert "left as it is" in refusal("report", tmp_path, "--out", log)
    assert (tmp_path / "report.html").read_text() == "mine"
