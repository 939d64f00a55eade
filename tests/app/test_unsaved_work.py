"""The window asks before it loses anything, in memory or in a file."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog

import layerscope as ls
from layerscope.lessons.lesson import load_lesson
from layerscope.storage.loading import load_project
from layerscope_app.document.edits import data_edits

TABLE = "x,y\n" + "".join(f"{n},{n * n}\n" for n in range(40))


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "t.csv").write_text(TABLE)
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "p.layerscope"


def question():
    box = QApplication.activeModalWidget()
    return box.text() if box else ""


def answer(ui, text):
    ui.answer(text)
    ui.settle()


def choose_file(ui, path):
    """Past the dialog's own question about a file that exists."""
    QApplication.activeModalWidget().setOption(QFileDialog.DontConfirmOverwrite)
    ui.pick_file(path)


def command(ui, text):
    next(each for each in ui.window.findChildren(QAction) if each.text() == text).trigger()


def opened(launch, path):
    ui = launch()
    ui.window.files.open(path)
    ui.settle()
    return ui


def save(ui, path):
    ui.window.storage.save(path)
    ui.settle()


def test_two_windows_on_one_project_keep_both_their_work(launch, path, tmp_path):
    ls.save(ls.train("xor", epochs=1), path)
    first, second = opened(launch, path), opened(launch, path)
    for ui, limit in ((first, 3), (second, 5)):
        ui.type("Epoch limit", limit)
        ui.train_until_it_stops()
    first.window.files.save()
    first.window.files.save()
    first.settle()
    assert not question()
    second.window.files.save()
    second.settle()
    assert "changed on disk" in question()
    answer(second, "Save as…")
    second.pick_file(other := tmp_path / "q.layerscope")
    assert [load_project(each).state.epoch for each in (path, other)] == [3, 5]
    assert (second.window.storage.path, second.window.isWindowModified()) == (other, False)


def test_kept_runs_go_without_a_question_only_if_they_were_removed(launch, path):
    ls.save(ls.train("xor", epochs=1).keep("a").keep("b"), path)
    ui = opened(launch, path)
    ui.window.experiment_commands.forget(ui.document.experiments["a"])
    save(ui, path)
    assert not question()
    ui.choose("Data", "Circle")
    save(ui, path)
    assert "kept run “b”" in question()
    answer(ui, "Cancel")
    assert [run.name for run in load_project(path).experiments.runs] == ["b"]
    save(ui, path)
    answer(ui, "Replace")
    assert load_project(path).dataset.table.name == "circle"


def test_the_model_alone_over_the_open_project_asks(launch, path):
    ls.save(ls.train("xor", epochs=1), path)
    ui = opened(launch, path)
    command(ui, "Save the model without its data…")
    choose_file(ui, path)
    assert "lose its rows" in question()
    assert load_project(path).setup.dataset
    answer(ui, "Replace")
    assert not load_project(path).setup.dataset
    assert ui.window.isWindowModified()


@pytest.mark.parametrize(
    ("item", "name"),
    [
        ("The curves as CSV…", "a.csv"),
        ("The diagram as SVG, PDF or PNG…", "a.svg"),
        ("As NumPy source…", "a.py"),
        ("Predict for a table…", "a.csv"),
    ],
)
def test_an_export_asks_about_a_foreign_file_only(launch, table, tmp_path, item, name):
    ui = launch(table, target="y", epochs=1)
    ui.train_until_it_stops()
    (out := tmp_path / name).write_text(TABLE)

    def export():
        command(ui, item)
        if item.startswith("Predict"):
            ui.pick_file(table)
        choose_file(ui, out)

    export()
    assert "would be lost" in question()
    assert out.read_text() == TABLE
    answer(ui, "Replace")
    assert out.read_bytes() != TABLE.encode()
    export()
    assert not question()


REPLACEMENTS = {
    "set": lambda ui: ui.choose("Data", "XOR"),
    "network": lambda ui: data_edits.new_network(ui.document, "2-1"),
    "lesson": lambda ui: ui.window.lesson_player.open(load_lesson("overfitting")),
}


@pytest.mark.parametrize("kind", REPLACEMENTS)
def test_replaced_work_is_asked_about_at_quit(launch, table, path, tmp_path, kind):
    ui = launch(table, target="y", epochs=4)
    ui.train_until_it_stops()
    REPLACEMENTS[kind](ui)
    ui.settle()
    save(ui, path)
    spares = ui.window.recovery.path.parent
    assert [load_project(each).state.epoch for each in spares.glob("*.layerscope")] == [4]
    ui.window.close()
    assert "work on t" in question()
    answer(ui, "Cancel")
    ui.window.close()
    answer(ui, "Save")
    dialog = QApplication.activeModalWidget()
    dialog.selectFile(str(earlier := tmp_path / "t.layerscope"))
    dialog.accept()
    ui.wait_until(lambda: not ui.window.isVisible())
    saved = load_project(earlier)
    assert (saved.dataset.table.name, saved.state.epoch) == ("t.csv", 4)
    assert not list(spares.glob("*.layerscope"))


def test_play_and_work_that_came_back_are_not_asked_about(launch, table, path):
    ui = launch(table, target="y", epochs=2)
    ui.train_until_it_stops()
    ui.choose("Data", "XOR")
    ui.click("Step")
    ui.choose("Data", "Circle")
    ui.undo()
    ui.undo()
    save(ui, path)
    assert not list(ui.window.recovery.path.parent.glob("*.layerscope"))
    assert ui.window.close()


def test_undo_past_a_table_does_not_save_over_its_file(launch, table, path):
    ui = launch()
    ui.window.files.open(table)
    ui.settle()
    ui.click("Use these columns")
    save(ui, path)
    ui.undo()
    ui.press(Qt.Key_S, Qt.ControlModifier)
    dialog = QApplication.activeModalWidget()
    assert isinstance(dialog, QFileDialog)
    dialog.reject()
    assert load_project(path).dataset.table.name == "t.csv"
