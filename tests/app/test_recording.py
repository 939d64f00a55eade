"""Recording a lesson: what is saved plays back to the same screen, and nothing is lost."""

import tomllib

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from layerscope.analysis.node_sum import NodeRef, Parameter
from layerscope.data.builtin import Sample
from layerscope.lessons.lesson import load_lesson
from layerscope.setup.description import described
from layerscope_app.document.edits import data_edits, rewinding
from layerscope_app.document.edits.equation_examples import EXAMPLES
from layerscope_app.document.edits.physics_edits import new_equation


def screen(ui):
    document, graph = ui.document, ui.snapshot.setup.graph
    node = document.selected_node
    return {
        "weights": ui.snapshot.predictor.network.parameters.tolist(),
        "epoch": (ui.snapshot.epoch, ui.snapshot.row),
        "settings": described(ui.snapshot.setup),
        "probe": document.probe.values.tolist(),
        "choices": document.viewing.choices,
        "centre": document.viewing.centre,
        "plot": ui.window.results.front_plot,
        "node": node and (graph.ids.index(node.layer), node.node),
        "edge": document.selected_parameter and document.selected_parameter.row(graph),
    }


def rest(ui):
    for _ in range(3):
        ui.settle()
        ui.wait_until(lambda: not ui.document.connection.running)


def train(ui, epochs):
    ui.document.connection.play(epochs)
    rest(ui)


def open_form(ui, name="Add as a step"):
    ui.click(name)
    ui.wait_until(QApplication.activeModalWidget)


def fill(ui, **fields):
    for name, text in fields.items():
        field = ui.control(name.replace("_", " "))
        if name == "Ask_for":
            field.setCurrentText(text)
        else:
            field.selectAll()
            getattr(field, "insert", getattr(field, "insertPlainText", None))(text)


def add(ui, text="Look.", **fields):
    rest(ui)
    open_form(ui)
    fill(ui, Text=text, **fields)
    ui.click("Keep the step")
    assert QApplication.activeModalWidget() is None
    return screen(ui)


def save(ui, path):
    ui.click("Save the lesson…")
    ui.pick_file(path)
    ui.settle()
    return tomllib.loads(path.read_text("utf-8")) if path.exists() else None


def play(ui, path):
    player = ui.window.lesson_player
    player.open(load_lesson(path))
    for place in range(len(player.lesson.contents.step)):
        if place:
            player.go_to(place)
        rest(ui)
        player.act()
        rest(ui)
        assert "refusal" not in ui.document.notices.shown, ui.notices
        yield screen(ui)


@pytest.fixture
def ui(launch):
    ui = launch("moons", hidden=[3])
    ui.window.record()
    return ui


@pytest.mark.parametrize("do", ["Try it.", ""])
def test_a_recorded_lesson_plays_back_to_the_same_screens(ui, launch, tmp_path, do):
    document, seen = ui.document, []
    node = NodeRef(document.setup.graph.ids[1], 1)
    edge = Parameter(node, NodeRef(document.setup.graph.ids[0], 0))
    document.probe.move({0: -1.5})
    seen.append(add(ui, 'A "quoted" $\\sum$\n\n- list', Do=do))
    document.select(node, edge)
    document.set_value(edge, 0.1)
    seen.append(add(ui, Do=do))
    document.set_training(optimizer="sgd", lr=0.3, batch_size=None)
    document.viewing.choose(view="matrices", panel="matrix")
    train(ui, 4)
    seen.append(add(ui, Do=do))
    document.set_value(edge, 2.0)
    document.set_value(Parameter(node), -1.0)
    document.select(None)
    document.viewing.show_plot("confusion")
    seen.append(add(ui, Do=do))
    document.configure("Layers", {"hidden": [4, 4], "activation": "relu", "batch_size": 50}, True)
    rest(ui)
    document.select(NodeRef(document.setup.graph.ids[2], 3))
    document.connection.step()
    document.probe.move({1: 0.25})
    seen.append(add(ui, Do=do))
    data_edits.open_sample(document, Sample("sine", rows=60))
    rest(ui)
    train(ui, 6)
    rewinding.rewind(document, 3)
    document.viewing.give_centre_to("residuals")
    seen.append(add(ui, Do=do))

    written = save(ui, tmp_path / "mine.toml")
    steps, key = written["step"], "action" if do else "start"
    assert steps[0]["text"] == 'A "quoted" $\\sum$\n\n- list'
    assert steps[2][key] == {
        "set": {"optimizer": "sgd", "lr": 0.3, "batch_size": "full"},
        "epochs": 4,
    }
    if do:
        assert steps[1]["action"] == {"value": 0.1}
    # Only weights typed after training need a file.
    assert [path.name for path in tmp_path.glob("*.layerscope")] == ["mine-4.layerscope"]
    for expected, played in zip(seen, play(launch(), tmp_path / "mine.toml"), strict=True):
        assert played == expected


def test_a_table_goes_beside_the_lesson_and_replaces_nothing_silently(launch, tmp_path):
    x = np.linspace(0, 1, 40)
    np.savetxt(
        table := tmp_path / "t.csv", np.c_[x, x**2], delimiter=",", header="x,y", comments=""
    )
    ui = launch(table, target="y")
    ui.window.record()
    train(ui, 2)
    seen = add(ui, Do="Train.")
    table.unlink()
    (other := tmp_path / "mine-1.layerscope").write_text("someone's work")
    assert save(ui, tmp_path / "mine.toml") is None
    assert other.read_text() == "someone's work"
    ui.answer("Replace")
    ui.settle()
    assert tomllib.loads((tmp_path / "mine.toml").read_text())["step"][0]["action"] == {"epochs": 2}
    assert list(play(launch(), tmp_path / "mine.toml")) == [seen]


def test_questions_and_pictures_are_kept_through_an_edit(ui, tmp_path):
    QImage(4, 4, QImage.Format_RGB32).save(str(tmp_path / "My (1).png"))
    add(ui, Ask_for="A number", Question="y?", Formula="y[2,1]", Tolerance="0.01")
    add(ui, Ask_for="A goal", Question="Fit.", Goal="validation_accuracy >= 0.9\nparameters <= 60")
    add(ui, Ask_for="A choice", Question="Which?", Choices="a | no\nb", Right_choice="2")
    open_form(ui, "Edit…")
    ui.click("Add a picture…")
    ui.pick_file(tmp_path / "My (1).png")
    ui.click("Keep the step")
    (tmp_path / "out").mkdir()
    steps = save(ui, tmp_path / "out" / "mine.toml")["step"]
    assert [step["ask"] for step in steps] == [
        {"question": "y?", "number": "y[2,1]", "tolerance": 0.01},
        {"question": "Fit.", "goal": ["validation_accuracy >= 0.9", "parameters <= 60"]},
        {"question": "Which?", "choices": ["a", "b"], "answer": 2, "hints": ["no", ""]},
    ]
    assert "(my-1-.png)" in steps[2]["text"]
    assert (tmp_path / "out" / "my-1-.png").read_bytes() == (tmp_path / "My (1).png").read_bytes()


def test_a_bad_formula_keeps_the_form_open(ui):
    open_form(ui)
    fill(ui, Text="Look.", Ask_for="A number", Question="y?", Formula="why[1]")
    ui.click("Keep the step")
    assert ui.control("Formula").isVisible()
    assert ui.window.recording_bar.recorder.recording.steps == ()
    fill(ui, Formula="y[1,1]")
    ui.click("Keep the step")
    assert len(ui.window.recording_bar.recorder.recording.steps) == 1


def test_moved_and_removed_steps_keep_their_own_screens(ui, launch, tmp_path):
    first = add(ui, "First")
    train(ui, 2)
    add(ui, "Second")
    train(ui, 2)
    third = add(ui, "Third")
    ui.click("Move earlier")
    ui.click("Move earlier")
    ui.window.recording_bar.recorder.pick(2)
    ui.click("Remove")
    ui.window.arrangement.toggle("dark")
    save(ui, tmp_path / "mine.toml")
    assert list(play(launch(), tmp_path / "mine.toml")) == [third, first]
    ui.click("Try it out")
    assert ui.window.lesson_player.step.text == "Third"


def test_a_run_under_way_is_recorded_in_whole_epochs(ui, tmp_path):
    train(ui, 1)
    ui.document.connection.step()
    assert add(ui, Do="Train.")["epoch"] == (2, 0)
    assert save(ui, tmp_path / "mine.toml")["step"][0]["action"] == {"epochs": 2}


def test_closing_asks_about_an_unsaved_recording(ui, tmp_path):
    add(ui)
    ui.window.close()
    ui.answer("Cancel")
    assert ui.window.isVisible()
    ui.window.close()
    ui.answer("Save")
    ui.settle = lambda: ui.wait_until(ui.window.isHidden)  # a closed window never settles
    ui.pick_file(tmp_path / "mine.toml")
    assert load_lesson(tmp_path / "mine.toml").contents.step[0].text == "Look."


def test_a_network_without_data_and_an_equation_play_back(ui, launch, tmp_path):
    document = ui.document
    data_edits.new_network(document, "2-2-1")
    rest(ui)
    document.set_value(Parameter(NodeRef(document.setup.graph.ids[1], 0)), 0.5)
    seen = [add(ui, Do="Look.")]
    new_equation(document, EXAMPLES[1])
    rest(ui)
    train(ui, 2)
    seen.append(add(ui, Do="Solve it."))
    written = save(ui, tmp_path / "mine.toml")
    assert written["project"]["layers"][0]["b"] == [0.5, 0]
    assert written["step"][1]["action"] == {"epochs": 2}
    assert list(play(launch(), tmp_path / "mine.toml")) == seen
