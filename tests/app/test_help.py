"""The manual inside the program, the tour, and the data menu's pictures."""

import re

from PySide6.QtCore import QPoint, Qt, QUrl

from layerscope.data.builtin import SETS
from layerscope_app.lessons.tour import offer_tour_once
from layerscope_app.panels.manual import Manual, manual_pages
from layerscope_resources import manual_folder


def open_manual(ui):
    ui.press(Qt.Key_F1, Qt.ShiftModifier)
    return ui.window.findChild(Manual)


def test_every_link_and_picture_of_the_manual_leads_somewhere(launch):
    manual = open_manual(launch())
    assert set(manual_pages()[1:]) == set((manual_folder() / "docs").glob("*.md"))
    links = {}
    for path in manual_pages():
        manual.page.load(path)
        html = manual.page.toHtml()
        links |= dict.fromkeys(re.findall(r'href="([^":]+)"', html), path)
        for name in re.findall(r'<img src="([^"]+)"', html):
            assert not manual.page.document().resource(2, QUrl(name)).isNull(), name
    assert len(links) > 20
    for link, path in links.items():
        manual.page.path = path
        manual.follow(QUrl(link))
        if anchor := link.partition("#")[2]:
            assert f'name="{anchor}"' in manual.page.toHtml(), link


def test_the_manual_scrolls_to_a_heading_finds_on_other_pages_and_goes_back(launch):
    ui = launch()
    manual = open_manual(ui)
    page = manual.page
    manual.follow(QUrl("docs/experiments.md#kept-runs"))
    assert page.cursorForPosition(QPoint(30, 8)).block().text() == "Kept runs"
    position = page.verticalScrollBar().value()
    ui.type("Find", "one training step")
    assert page.path.name == "architecture.md"
    assert page.textCursor().selectedText() == "One training step"
    ui.click("Back")
    assert (page.path.name, page.verticalScrollBar().value()) == ("experiments.md", position)


def test_the_tour_is_offered_once_and_does_what_it_says(launch):
    ui = launch()
    offer_tour_once(ui.document, ui.window.take_tour)
    ui.click("Take the tour")
    assert "tour" not in ui.notices
    player = ui.window.lesson_player
    for place in range(len(player.lesson.contents.step)):
        player.go_to(place)
        ui.settle()
        player.act()
        ui.settle()
        ui.wait_until(lambda: not ui.document.connection.running)
    for point, inside in (((0, 0), True), ((2.2, 0), False), ((-2.2, 0), False), ((0, 2.2), False)):
        ui.document.probe.move(dict(enumerate(point)))
        assert (ui.document.probe.signals.output[0, 0] > 0.5) == inside
    again = launch()
    offer_tour_once(again.document, again.window.take_tour)
    assert again.notices == ""


def test_each_built_in_set_has_its_own_picture_once_the_menu_opens(launch):
    ui = launch()
    menu = ui.control("Data")
    assert menu.itemIcon(0).isNull()
    menu.showPopup()
    ui.settle()
    images = [menu.itemIcon(index).pixmap(44, 32).toImage() for index in range(menu.count())]
    menu.hidePopup()
    assert len({bytes(each.constBits()) for each in images}) == len(SETS)
