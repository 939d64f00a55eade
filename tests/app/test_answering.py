"""A lecturer's own lesson, answered in the window, saved and reopened."""

import re
import shutil

import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QLabel, QMenu

from layerscope.lessons.attachments import read_attachments
from layerscope.lessons.expressions import PLACEHOLDER
from layerscope.lessons.files import lesson_files
from layerscope.lessons.lesson import contents_of, load_lesson
from layerscope.lessons.marking import mark_file
from layerscope.project.lesson_progress import LessonSource
from layerscope_app.cli import window as window_command
from layerscope_app.document.finished_lessons import note_answers
from layerscope_app.lessons.pane import LessonPane
from layerscope_app.lessons.rich_text import RichText
from layerscope_app.lessons.text_images import formula_image

LESSON = """title = "Own"
[project]
sizes = "2-1"
layers = [{ W = [[0.5], [-2.0]], b = [0.25] }]
[[step]]
text = "![a dot](dot.svg)"
notice = "It is −3.25."
show = { probe = [1, 2] }
ask = { question = "With {{x[2]}}, what is z?", number = "z[1,1]", new_numbers = true }
[[step]]
text = "Pick."
ask = { question = "Which?", choices = ["a", "b"], answer = 2, hints = ["Not a.", ""] }
[[step]]
text = "Fit."
start = { project = { data = "line.csv", target = "y", hidden = [], lr = 0.1 } }
action = { epochs = 40 }
ask = { question = "Fit it.", goal = ["train_r2 >= 0.999"] }
"""
DOT = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'


@pytest.fixture
def ui(launch, tmp_path):
    (folder := tmp_path / "course").mkdir()
    (folder / "own.toml").write_text(LESSON, "utf-8")
    (folder / "dot.svg").write_bytes(DOT)
    (folder / "line.csv").write_text(
        "x,y\n" + "".join(f"{i * 7 % 31 / 9},{i * 7 % 31 / 4}\n" for i in range(31))
    )
    ui = launch()
    ui.window.lesson_player.open(load_lesson(folder / "own.toml"))
    ui.settle()
    return ui


def shown(ui):
    (pane,) = (each for each in ui.window.findChildren(LessonPane) if each.isVisible())
    return " ".join(each.text() for each in pane.findChildren(RichText) if each.isVisible())


def test_a_number_is_concealed_hinted_at_and_practised(ui):
    answering, staging = ui.window.lesson_player.answering, ui.document.staging
    ui.wait_until(lambda: "With 2," in shown(ui))
    assert staging.concealed.signal(1)
    ui.type("Your answer", "three")
    ui.type("Your answer", "-3,5")
    assert "forget the bias" in shown(ui)
    assert "3.25" not in shown(ui)
    ui.type("Your answer", "-3,25")
    assert "It is −3.25." in shown(ui)
    assert not staging.concealed.signal(1)

    own, answer = ui.network.parameters.copy(), answering.answer
    assert (answer.tries, answer.worked_seen) == (2, False)
    ui.click("New numbers")
    ui.settle()
    assert staging.concealed.signal(1)
    assert (ui.network.parameters != own).any()
    ui.type("Your answer", "99")
    ui.click("Show the answer")
    assert "It is −3.25." not in shown(ui)
    assert answering.answer is answer
    ui.click("Next step")
    ui.settle()
    assert_array_equal(ui.network.parameters, own)
    assert ui.document.probe.values.tolist() == [1, 2]


def test_a_saved_lesson_reopens_at_its_place_after_its_folder_is_gone(ui, launch, tmp_path):
    lesson, path = ui.window.lesson_player.lesson, tmp_path / "mine.layerscope"
    ui.click("Show the answer")
    ui.click("Next step")
    ui.click("Choice 1")
    ui.click("Check the answer")
    assert "Not a." in shown(ui)
    ui.click("Choice 2")
    ui.click("Check the answer")
    ui.window.storage.save(path)
    ui.settle()
    shutil.rmtree(tmp_path / "course")

    ui = launch(path)
    player = ui.window.lesson_player
    assert (player.place, player.answering.solved) == (1, {1})
    assert not ui.window.storage.unsaved
    ui.click("Next step")
    ui.click("Check the answer")
    assert "✗ train r2" in shown(ui)
    ui.document.connection.play(7)
    ui.wait_until(lambda: not ui.document.connection.running)
    ui.train_until_it_stops()
    assert ui.snapshot.epoch == 40
    ui.click("Check the answer")
    ui.click("Previous step")
    ui.click("Previous step")
    assert ui.network.parameters.tolist() == [0.5, -2, 0.25]
    ui.window.storage.save(path)
    ui.settle()
    marks = mark_file(lesson, path).by_step.values()
    assert [(m.result, m.answer.tries, m.answer.worked_seen) for m in marks] == [
        ("unanswered", 0, True),
        ("right", 2, False),
        ("right", 2, False),
    ]


def test_answers_outlive_closing_the_lesson_and_opening_another(ui):
    player = ui.window.lesson_player
    ui.type("Your answer", "-3.25")
    player.open(shapes := load_lesson("shapes"))
    ui.settle()
    ui.type("Your answer", "3*100 + 100")
    assert len(ui.window.replaced.unsaved) == 1
    ui.document.undo()
    ui.settle()
    assert (player.lesson.contents.title, player.answering.solved) == ("Own", {0})
    ui.click("Close the lesson")
    assert player.lesson is None

    note_answers(load_lesson("softmax").source.name, 2, 2)
    (menu,) = (each for each in ui.window.findChildren(QMenu) if each.title() == "&Lessons")
    menu.aboutToShow.emit()
    standing = dict(re.findall(r"(\w+)\t(.*)", "\n".join(each.text() for each in menu.actions())))
    assert standing == {"Shapes": f"1 of {len(shapes.questions)}", "Softmax": "✓ done"}
    next(each for each in menu.actions() if each.text().startswith("Go on")).trigger()
    ui.settle()
    assert player.answering.solved == {0}


def test_text_is_typeset_and_loads_nothing_else(themed, tmp_path):
    outside = QImage(9, 9, QImage.Format.Format_RGB32)
    outside.fill(QColor("red"))
    outside.save(str(path := tmp_path / "outside.png"))
    for text, plain in (
        (r"*a* $\frac{1}{w_i}$ ![b](dot.svg)", "a \ufffc \ufffc"),
        (f"![gone]({path}) ![too][r]\n\n[r]: {path}", "gone too"),
        (f'<img src="{path}">', f'<img src="{path}">'),
        ("$5 or $6, w*x + v*y, `$a$`, $x^$", "$5 or $6, w*x + v*y, $a$, x^"),
    ):
        assert RichText(text, {"dot.svg": DOT}).document(300).toPlainText() == plain


def test_every_formula_and_picture_of_the_bundled_lessons_is_drawn(themed):
    for name, path in lesson_files().items():
        contents = contents_of(LessonSource(name, path.read_text("utf-8"), {}))
        files = read_attachments(contents, path.parent)
        for text in (each for step in contents.step for each in step.texts):
            text = PLACEHOLDER.sub("1", text)
            wanted = len(re.findall(r"\$\$[^$]+\$\$|\$[^$]+\$|!\[", text))
            assert RichText(text, files).document(300).toPlainText().count("\ufffc") == wanted, text


def test_a_bracket_around_a_displayed_sum_keeps_its_size(launch):
    launch()
    drawn = formula_image(r"f\left(\sum_i w_i x_i\right)", True, 280, 1.0)
    assert 20 < drawn.image.height() < 60


def test_going_on_is_offered_only_while_the_project_has_a_lesson(ui):
    (item,) = (each for each in ui.window.actions() if each.text().startswith("Go on with"))
    ui.window.lesson_player.close()
    assert item.isVisible()
    ui.document.undo()
    ui.settle()
    assert not item.isVisible()


def test_a_formula_nested_too_deeply_to_draw_in_time_stays_text(launch):
    launch()
    assert formula_image(r"f\left(\sum_{i} w_{i}" * 3 + r"\right)" * 3, True, 280, 1.0)
    assert formula_image(r"\sqrt{" * 30 + "x+1" + "}" * 30, True, 280, 1.0) is None


def test_a_lesson_file_opens_like_any_other_file(ui, tmp_path, monkeypatch):
    (path := tmp_path / "course" / "next.TOML").write_text(LESSON.replace("Own", "Next"), "utf-8")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(path)])
    ui.window.files.take(dropped)
    ui.settle()
    assert ui.window.lesson_player.lesson.contents.title == "Next"
    monkeypatch.setattr(window_command, "open_window", lambda *_, lesson: lesson.contents.title)
    assert window_command.main([str(path)]) == "Next"


def test_the_last_step_says_what_is_still_open(ui):
    ui.type("Your answer", "-3.25")
    ui.click("Next step")
    ui.click("Next step")
    texts = " ".join(each.text() for each in ui.window.findChildren(QLabel) if each.isVisible())
    assert "1 of 3 right. Still open: steps 2, 3." in texts


def test_the_menu_gives_no_answer_away_and_the_answer_field_keeps_the_focus(launch):
    ui = launch()
    (menu,) = (each for each in ui.window.findChildren(QMenu) if each.title() == "&Lessons")
    next(each for each in menu.actions() if each.text() == "3.  2-3-1, all sigmoid").trigger()
    ui.settle()
    for place in range(1, 6):
        ui.click("Next step")
        if ui.window.lesson_player.step.ask:
            assert ui.window.focusWidget() is ui.control("Your answer"), place
