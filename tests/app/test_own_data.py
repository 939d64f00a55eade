"""From a table to a fit, a saved project and predictions, in the window and on the command line."""

import csv
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QLabel

import layerscope as ls
from layerscope_app.cli.main import main
from layerscope_app.document.edits import data_edits
from layerscope_app.document.files.preferences import recent_files


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    load, oil = rng.uniform(1, 9, 200).round(3), rng.choice(["<b>thin", "thick & dark"], 200)
    wear = (100 + 10 * load**1.5 + 30 * (oil == "<b>thin") + rng.normal(size=200)).round(3)
    frame = pd.DataFrame(
        {"id": range(200), "wear": wear, "wear_err": 1.0, "oil": oil, "load": load}
    )
    frame.loc[[5, 9], "load"] = -200
    path = tmp_path / "bench.csv"
    path.write_text("Bench 4\n\n" + frame.to_csv(sep=";", decimal=",", index=False))
    return path


def drop(ui, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    ui.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))
    ui.settle()


def test_a_dropped_table_becomes_a_fit_and_predictions(launch, table, tmp_path):
    ui = launch()
    drop(ui, table)
    assert ui.control("Role of load").currentText() == "target"
    assert ui.control("Role of id").currentText() == "unused"
    assert not ui.control("Use these columns").isEnabled()
    ui.click("It is a gap")
    ui.choose("Predict", "wear")
    ui.choose("Role of wear_err", "uncertainty")
    ui.click("Log of load")
    ui.click("Use these columns")
    usage = ui.document.setup.dataset.usage
    assert (usage.inputs, usage.sigmas, usage.logs) == (("oil", "load"), ("wear_err",), ("load",))

    ui.train_until_it_stops()
    ui.choose("oil", "<b>thin")
    ui.type("load", 7)  # away from the mean, where the two rows with a filled gap lie
    assert ui.document.probe.mean_prediction[0] == pytest.approx(315.2, abs=3)
    ui.settle()
    low, high = ui.document.intervals.bounds(ui.document.probe.values[None]).whole.ravel()
    assert low < 315.2 < high
    assert ui.document.intervals.flag(np.array([0, 9000.0])) == "outside the training range: load"
    assert "wear ≈" in ui.equation()
    assert all(
        label.textFormat() == Qt.PlainText
        for label in ui.window.findChildren(QLabel)
        if "thin" in label.text()
    )

    results = ui.window.results
    ui.document.viewing.show_plot("scores")
    ui.wait_until(lambda: "χ²/N" in results.pages["scores"].toPlainText())
    assert "test" not in results.pages["scores"].toPlainText()
    for name in ("residuals", "fit"):
        place = results.tabs.bar.tabRect(list(results.titles).index(name))
        ui.qtbot.mouseClick(results.tabs.bar, Qt.LeftButton, pos=place.center())
        assert results.shown is results.pages[name]
        page = results.pages[name]
        assert not page.dots["test"].isVisible()
    QApplication.processEvents()
    x, y = (values.max() for values in page.dots["validation"].getData())
    ui.qtbot.mouseClick(
        page.plot.viewport(),
        Qt.LeftButton,
        pos=page.plot.mapFromScene(page.plot.box.mapViewToScene(QPointF(x, y))),
    )
    assert ui.document.probe.prediction[0] == pytest.approx(y, abs=10)

    ui.press(Qt.Key_P, Qt.ControlModifier)
    ui.pick_file(table)
    ui.pick_file(tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert_array_equal(written.wear, ui.snapshot.predictor.predict(table).wear)
    assert written["flags"][5] == "gap filled: load"


def test_pasted_cells_and_corrected_guesses(launch):
    ui = launch()
    QApplication.clipboard().setText("".join(f"{i}\t{i % 3}\t{i * i}\n" for i in range(30)))
    ui.press(Qt.Key_V, Qt.ControlModifier)
    ui.choose("Kind of column 2", "category")
    ui.type("Missing marks", "841")
    ui.click("Use these columns")
    assert ui.document.setup.preparation.nodes[-1].name == "column 2 = 2"
    assert "no target: 1" in ui.notices
    ui.click("Columns…")
    ui.choose("Kind of column 2", "number")
    ui.click("Use these columns")
    assert ui.document.setup.preparation.inputs[-1].high == 2
    ui.undo()
    assert ui.document.setup.preparation.inputs[-1].categories == ("0", "1", "2")


def test_few_whole_values_become_classes_with_one_click(launch, tmp_path):
    pd.DataFrame({"x": np.arange(60) / 7, "grade": np.arange(60) // 20}).to_csv(
        tmp_path / "t.csv", index=False
    )
    ui = launch(tmp_path / "t.csv", target="grade")
    ui.click("Treat as classes")
    assert (ui.network.layers[-1].activation, ui.document.setup.training.loss) == (
        "softmax",
        "cross-entropy",
    )


def test_a_confusion_cell_probes_its_rows(launch):
    ui = launch("penguins", epochs=30)
    ui.train_until_it_stops()
    matrix = ui.window.results.pages["confusion"].matrix
    ui.qtbot.mouseClick(matrix, Qt.LeftButton, pos=matrix.cell(1, 1).center().toPoint())
    probe, dataset = ui.document.probe, ui.document.setup.dataset
    assert len(probe.pickable) == matrix.counts[1, 1] > 5
    ui.click("Next row")
    assert dataset.table["species"].text(probe.row) == "Chinstrap"
    assert probe.prediction.argmax() == 1


def test_save_reopen_and_go_on(launch, tmp_path):
    ui, path = launch(epochs=10), tmp_path / "run.layerscope"
    assert not ui.window.isWindowModified()
    ui.train_until_it_stops()
    assert ui.window.isWindowModified()
    ui.press(Qt.Key_S, Qt.ControlModifier)
    ui.pick_file(tmp_path / "run")
    assert not ui.window.isWindowModified()
    assert recent_files() == [path]

    ui = launch("sine")
    drop(ui, path)
    ui.type("Epoch limit", 20)
    ui.train_until_it_stops()
    assert_array_equal(ui.network.parameters, ls.train("circle", epochs=20).state.parameters)
    ui.choose("Data", "XOR")
    assert ui.window.storage.path is None


def test_a_damaged_project_leaves_the_open_one(launch, tmp_path):
    ui = launch()
    setup = ui.document.setup
    (tmp_path / "bad.layerscope").write_bytes(b"PK\3\4 cut")
    drop(ui, tmp_path / "bad.layerscope")
    assert "cut short" in ui.notices
    assert ui.document.setup is setup


def test_cancel_at_the_question_leaves_the_run_going(launch, tmp_path):
    ui = launch(pace="watch")
    ui.train_past(2)
    ui.window.close()
    ui.answer("Cancel")
    assert ui.window.isVisible()
    assert ui.document.connection.running
    ui.train_past(ui.snapshot.epoch + 2)
    ui.window.close()
    ui.answer("Save")
    QApplication.activeModalWidget().selectFile(str(tmp_path / "last.layerscope"))
    QApplication.activeModalWidget().accept()
    ui.wait_until(lambda: not ui.window.isVisible())
    assert ls.load(tmp_path / "last.layerscope").network.parameter_count == 44


def test_work_is_offered_after_a_kill_but_not_while_its_owner_lives(launch):
    first = launch("moons", epochs=7)
    first.train_until_it_stops()
    first.window.recovery.copy()
    first.settle()
    assert launch().notices == ""
    spare = first.window.recovery.path
    shutil.copy(spare, spare.with_stem("left-behind"))
    ui = launch()
    ui.click("Recover")
    assert_array_equal(ui.network.parameters, first.network.parameters)
    assert ui.window.isWindowModified()
    assert launch().notices == ""


def test_scores_say_when_they_are_stale_and_a_seen_test_set_stays_seen(launch):
    ui = launch(epochs=5)
    ui.train_until_it_stops()
    ui.click("Test score")
    ui.type("Bias", -100)
    scores = ui.window.results.scores
    assert not scores.test.isVisible()
    assert "Edited after" in scores.caption.text()
    assert scores.values[0].text() == "–"
    ui.train_until_it_stops()
    assert (ui.snapshot.epoch, "epoch limit" in ui.notices) == (5, True)
    ui.choose("Data", "XOR")
    ui.choose("Data", "Circle")
    assert "test set seen" in scores.caption.text()


def test_describe(table, capsys):
    assert main(["describe", str(table), "--missing", "-200", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["rows"] == 200
    assert [(c["name"], c["kind"], c["missing"]) for c in report["columns"][3:]] == [
        ("oil", "category", 0),
        ("load", "number", 2),
    ]
    assert report["columns"][0]["mean"] == 99.5
    assert main(["describe", str(table)]) == 0
    assert "named like an id" in capsys.readouterr().out


def test_train_asks_then_saves_and_predict_reads_alike(table, tmp_path, capsys):
    out = str(tmp_path / "fit.layerscope")
    assert main(["train", str(table)]) == 2
    assert "2 wear, 3 wear_err" in capsys.readouterr().err
    assert main(["train", str(table), "--target", "wear"]) == 2
    assert "--missing=-200. It is a real value: --keep=-200" in capsys.readouterr().err
    assert (
        main(["train", str(table), "--target", "wear", "--missing=-200", "--test", "--out", out])
        == 0
    )
    capsys.readouterr()
    assert main(["train", out, "--epochs", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["test_seen_before"]

    (tmp_path / "new.csv").write_text("LOAD,Oil\n4,<b>thin\n-200,thick & dark\n")
    assert main(["predict", out, str(tmp_path / "new.csv")]) == 0
    head, first, second = csv.reader(io.StringIO(capsys.readouterr().out))
    assert (head, first[1], second[1]) == (["wear", "flags"], "", "gap filled: load")
    assert_allclose(float(first[0]), 210, atol=4)


def test_an_automatic_split_is_shown_and_one_click_overrules_it(launch, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient_id": np.arange(120) // 4, "x": rng.random(120)})
    table.assign(y=rng.random(120)).to_csv(tmp_path / "t.csv", index=False)
    app = launch()
    app.window.files.open(tmp_path / "t.csv")
    app.settle()
    app.click("Use these columns")
    assert app.document.setup.dataset.usage.group == "patient_id"
    assert "“patient_id” is an id that repeats" in app.notices
    app.click("Split at random")
    assert app.document.setup.dataset.usage.split_by == "random"
    assert "patient_id" not in app.notices


def test_imported_weights_stay_until_new_ones_are_asked_for(launch, tmp_path):
    network = ls.Network(1, [ls.Layer(4, "tanh"), ls.Layer(1)], seed=9)
    ls.export(network, tmp_path / "m.onnx")
    table = pd.DataFrame(np.random.default_rng(0).random((60, 2)), columns=["x", "y"])
    table.to_csv(tmp_path / "t.csv", index=False)
    app = launch(tmp_path / "m.onnx", table=tmp_path / "t.csv", target="y")
    for name, value in (("Split seed", 5), ("Seed", 3), ("Ensemble", 2)):
        app.document.connection.play(2)
        app.wait_until(lambda: app.snapshot.epoch == 2)
        app.type(name, value)
        assert app.snapshot.epoch == 0
        assert (app.snapshot.predictor.network.parameters == network.parameters).all()
    app.click("Test score")
    assert "may have trained" in app.window.results.scores.test.text()
    app.click("New weights")
    assert not app.snapshot.setup.unknown_rows
    assert (app.network.parameters != network.parameters).any()


def test_the_preview_names_the_encoding_and_takes_another(launch, tmp_path):
    (tmp_path / "t.csv").write_bytes("δύναμη,y\n1.5,2\n2.5,3\n3.5,5\n".encode("cp1253"))
    app = launch()
    app.window.files.open(tmp_path / "t.csv")
    app.settle()
    assert app.control("Encoding").currentText() not in ("", "Greek")
    app.choose("Encoding", "Greek")
    app.click("Use these columns")
    assert app.document.setup.dataset.usage.inputs == ("δύναμη",)


def test_a_dismissed_remark_on_the_file_stays_dismissed(launch, tmp_path):
    rows = "".join(f"{i * 7 % 31},{i * 7 % 31 / 4}\n" for i in range(31))
    (path := tmp_path / "run.csv").write_text(f"Bench 4\n\nx,y\n{rows}")
    ui = launch(path, target="y")
    assert "Lines skipped" in ui.notices
    ui.document.notices.clear("data")
    data_edits.revise(ui.document, "Split", shares=(60, 20, 20))
    ui.settle()
    assert ui.document.setup.dataset.usage.shares == (60, 20, 20)
    assert "Lines skipped" not in ui.notices
