"""The report, read back as a browser would parse it."""

import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
from PySide6.QtGui import QAction

import layerscope as ls
from layerscope_app.cli.main import main


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text, self.figure_text = set(), [], "", ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.lasttag == "text":
            self.figure_text += data
        elif self.lasttag != "style":
            self.text += data


def report_of(path):
    assert main(["export", str(path), str(path.with_suffix(".html"))]) == 0
    return Page(path.with_suffix(".html"))


def test_the_page_and_the_json_tell_the_same_facts(tmp_path, themed, capsys):
    saved = tmp_path / "p.layerscope"
    words = ["train", "penguins", "--epochs", "3", "--lr", "0.02", "--json", "--out", str(saved)]
    assert main(words) == 0
    facts, page = json.loads(capsys.readouterr().out), report_of(saved)
    assert facts["split"]["rows"] == {"train": 241, "validation": 51, "test": 52}
    assert facts["importance"] == ls.explain(saved)["importance"]
    assert facts["methods"] in page.text
    for phrase in (
        "241 training, 51 validation and 52 test rows",
        "3 epochs with Adam (learning rate 0.02, batches of 25)",
        "2 hidden layers of 5 tanh and 4 tanh nodes",
        f"51 validation rows, the accuracy was {facts['validation']['scores'][0]['value']:.1%}",
        f"Layerscope {facts['version']}",
    ):
        assert phrase in facts["methods"]
    assert "test" not in facts
    assert "The test rows have not been scored" in page.text
    assert not re.search(r"\btest\b", page.figure_text)

    assert main([*words, "--test"]) == 0
    accuracy = json.loads(capsys.readouterr().out)["test"]["scores"][0]["value"]
    assert f"52 test rows, the accuracy was {accuracy:.1%}" in report_of(saved).text


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path, themed):
    names = ["</text></svg><script>1</script>", '"><iframe src=x>', "{{ 7 }} &lt;", "<u>y</u>"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=names)
    table["<s>"] = ["<embed>", "]]><!--"] * 30
    ls.save(ls.train(table, target=names[-1], hidden=[2], epochs=2), tmp_path / "p.layerscope")
    page = report_of(tmp_path / "p.layerscope")
    assert not page.tags & {"script", "iframe", "u", "s", "embed", "link"}
    for name in table.columns:
        assert name in page.text
        assert name in page.figure_text
    addresses = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert all(each.startswith("data:") for each in addresses)
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))


def test_a_model_without_rows_has_a_report_that_replaces_only_a_report(tmp_path, themed):
    ls.export(ls.Network(3, [ls.Layer(2, "relu"), ls.Layer(1)]), model := tmp_path / "m.onnx")
    for _ in range(2):
        assert "random inputs" in report_of(model).text
    (own := tmp_path / "own.html").write_text("<!DOCTYPE html>\n<p>Mine")
    assert main(["export", str(model), str(own)]) == 2
    assert own.read_text().endswith("Mine")


def test_the_file_menu_writes_the_report_of_the_run_on_screen(launch, tmp_path):
    ui = launch("sine", epochs=4)
    ui.train_until_it_stops()
    next(a for a in ui.window.findChildren(QAction) if a.text() == "Write a report…").trigger()
    ui.pick_file(tmp_path / "r.html")
    assert "r.html was written" in ui.notices
    assert "Training ran for 4 epochs" in Page(tmp_path / "r.html").text
