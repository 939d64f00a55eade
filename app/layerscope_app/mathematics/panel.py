"""The panel's tabs, the walk-through's buttons, and copying as LaTeX."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from layerscope.analysis.node_sum import NodeRef
from layerscope.settings import specs
from layerscope_app.controls.latex import as_latex
from layerscope_app.controls.tabs import Tabs
from layerscope_app.controls.widgets import (
    Readout,
    button,
    column,
    concealed_note,
    enlarge_button,
    row,
)
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.viewing import PANELS, Choices
from layerscope_app.document.notices import Notice
from layerscope_app.mathematics.forward import ForwardPage
from layerscope_app.mathematics.health_page import HealthPage
from layerscope_app.mathematics.pages import BackwardPage, MatrixPage
from layerscope_app.plot_table import MATHEMATICS
from layerscope_app.theme.look import look
from layerscope_app.words import layer_name

_WALK = "Walk through the pass a layer at a time: forward to the loss, then backward with δ."


class MathematicsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.forward, self.health = ForwardPage(document), HealthPage(document)
        self.matrix, self.backward = MatrixPage(document), BackwardPage(document)
        self._pages: dict[str, QWidget] = dict(
            zip(PANELS, (self.forward, self.matrix, self.backward, self.health), strict=True)
        )
        self._tabs = Tabs("Mathematics", specs(Choices)["panel"].help)
        self._tabs.chosen.connect(lambda name: document.viewing.choose(panel=name))
        self._titles = PANELS
        self._stage = Readout(12, colour=look.colours.muted)
        self._back = button("‹", _WALK, lambda: self.walk(-1), "small", "Walk back")
        self._on = button("Walk ›", _WALK, lambda: self.walk(1), name="Walk on")
        self._copy = button("LaTeX", "Copy these formulas as LaTeX.", self._copy_latex)
        self._enlarge = enlarge_button(
            "mathematics", lambda: document.viewing.toggle_centre(MATHEMATICS)
        )
        self._large = False
        head = row(self._tabs, self._stage, self._back, self._on, self._copy, self._enlarge)
        head.setStretchFactor(self._tabs, 3)
        head.setStretchFactor(self._stage, 1)
        self._note = concealed_note()
        layout = column(head, *self._pages.values(), self._note, spacing=3)
        for page in (*self._pages.values(), self._note):
            layout.setStretchFactor(page, 1)
        for page in (self.matrix, self.backward):
            page.sheet.needs_room.connect(self._share_height)
        layout.setContentsMargins(16, 4, 14, 4)
        self.setLayout(layout)
        for signal in (document.viewing.changed, document.worksheet.walked, document.frame):
            signal.connect(self._refresh)
        self._refresh()

    def set_large(self, large: bool) -> None:
        """Whether the panel has the centre to itself."""
        self._large = large
        self._enlarge.setVisible(not large)
        self.forward.set_large(large)
        self._share_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def _share_height(self) -> None:
        """Under the diagram, a page takes the height that it needs, up to half the window."""
        window = self.window().height()
        wanted = {
            self.matrix: self.matrix.wanted_height(),
            self.backward: self.backward.wanted_height(),
            self.health: max(round(0.29 * window), look.px(250)),
        }
        for page, height in wanted.items():
            if self._large:
                page.setMinimumHeight(0)
                page.setMaximumHeight(window)
            else:
                page.setFixedHeight(min(height, window // 2 - look.px(34)))

    def walk(self, direction: int) -> None:
        document = self._document
        worksheet, graph = document.worksheet, document.snapshot.setup.graph
        if document.connection.running:
            document.connection.pause()
            return
        document.viewing.choose(view="neurons")
        worksheet.walk_to(0 if worksheet.walk is None else worksheet.walk + direction)
        if worksheet.walk is not None:
            depth = len(graph.layers)
            backward = worksheet.walk > depth
            document.select(
                NodeRef(
                    graph.ids[2 * depth + 1 - worksheet.walk if backward else worksheet.walk], 0
                )
            )
            if backward:
                worksheet.choose("backward", "probe")
            document.viewing.choose(panel="backward" if backward else "forward")

    def _copy_latex(self) -> None:
        page = self._pages[self._document.viewing.choices.panel]
        if isinstance(page, ForwardPage | MatrixPage | BackwardPage):
            QApplication.clipboard().setText(as_latex(page.lines()))
            self._document.notices.post("done", Notice("The formulas were copied as LaTeX."))

    def _refresh(self) -> None:
        document = self._document
        shown, walk, graph = (
            document.viewing.choices.panel,
            document.worksheet.walk,
            document.snapshot.setup.graph,
        )
        covered = shown == "health" and document.staging.concealed.gradients
        for name, page in self._pages.items():
            page.setHidden(covered or name != shown)
        self._note.setVisible(covered)
        self._copy.setEnabled(shown != "health")
        self._back.setVisible(walk is not None)
        self._stage.setVisible(walk is not None)
        depth = len(graph.layers)
        self._on.setText("Finish" if walk == 2 * depth else "Walk ›")
        if walk is None:
            self._stage.setText("")
        else:
            layer = graph.ids[walk if walk <= depth else 2 * depth + 1 - walk]
            self._stage.setText(
                f"{'y at' if walk <= depth else 'δ at'} {layer_name(graph, layer).lower()}"
            )
        if document.viewing.checks_health and self.isVisible():
            count = len(document.viewing.findings)
            title = f"{PANELS['health']} ({count})" if count else PANELS["health"]
            self._titles = PANELS | {"health": title}
        self._tabs.offer(self._titles, shown)
