"""The neuron view: the layer editor, the canvas, and the footer with its legend and options."""

from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QScrollBar, QWidget

from layerscope.analysis.quantities import QUANTITIES
from layerscope.settings import specs
from layerscope_app.controls.fields import field
from layerscope_app.controls.widgets import Popup, Readout, button, column, form
from layerscope_app.diagram.edge_painting import paint_legend
from layerscope_app.diagram.frame import LEGEND_HEIGHT, DiagramView, Legend
from layerscope_app.diagram.layer_editor import LayerEditor
from layerscope_app.diagram.pointer import InteractiveCanvas
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.viewing import Choices
from layerscope_app.theme.look import font, look

_TIP = (
    "Blue is positive and orange negative; wider is larger. A node's picture is its y over the "
    "plotted inputs, with a dot at the probe. Full colour is ±1, or the picture's own largest "
    "value if that is more. With pixels for inputs, the first layer's pictures are its weights, "
    "and the bar under a tile is its y."
)
_TITLES = 26


class NeuronView(DiagramView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.canvas = canvas = InteractiveCanvas(document)
        self._editor = LayerEditor(document)
        self._legend = Legend(_TIP, lambda painter: paint_legend(painter, canvas.scene.style))
        self._omissions = Readout(11, colour=look.colours.muted)
        self._pan = QScrollBar(Qt.Orientation.Horizontal)
        self._pan.actionTriggered.connect(lambda: canvas.pan_to(self._pan.sliderPosition()))
        quantity = self._choice("edges")
        quantity.setFixedWidth(look.px(100))
        tip = "Hide weak edges, sort the nodes, or draw the bias as a weight."
        self._more = button("⋯", tip, self._offer_options, "small", "Diagram options")
        tip = "See the plots and scores without the selected node, or with it again (O)."
        self._switch = button("Switch off", tip, self._switch_selected, name="Switch node")
        footer = self.footer(quantity, self._legend, self._omissions, self._switch, self._more)
        layout = column(self._editor, canvas, self._pan, footer, spacing=0)
        layout.setStretchFactor(canvas, 1)
        self.setLayout(layout)
        self.setFocusProxy(canvas)
        canvas.rearranged.connect(self._follow)
        self._follow()

    def zoom_by(self, factor: float) -> None:
        self.canvas.zoom_by(factor)

    def fit(self) -> None:
        self.canvas.fit()

    def set_compact(self, compact: bool) -> None:
        self._editor.setVisible(not compact)
        self.canvas.set_compact(compact)
        super().set_compact(compact)

    def figure_size(self) -> QSize:
        return self.canvas.size() + QSize(0, look.px(_TITLES + LEGEND_HEIGHT + 4))

    def paint_figure(self, painter: QPainter) -> None:
        scene = self.canvas.fresh_scene()
        scene.paint_titles(painter, look.px(_TITLES))
        painter.translate(0, look.px(_TITLES))
        scene.paint_edges(painter)
        scene.paint_nodes(painter)
        painter.translate(look.px(84), self.canvas.height())
        paint_legend(painter, scene.style)
        painter.setPen(QColor(look.colours.muted))
        painter.setFont(font(look.px(11)))
        painter.drawText(
            QPointF(-look.px(70), look.px(17)),
            QUANTITIES[self._document.viewing.edges].label,
        )
        painter.drawText(QPointF(look.px(166), look.px(17)), " · ".join(scene.omissions))

    def _choice(self, name: str) -> QWidget:
        viewing = self._document.viewing
        write = partial(lambda name, value: viewing.choose(**{name: value}), name)
        control = field(
            self._document, specs(Choices)[name], lambda: getattr(viewing.choices, name), write
        )
        viewing.changed.connect(control.refresh)
        return control

    def _offer_options(self) -> None:
        Popup(self, form(*map(self._choice, ("threshold", "sort", "bias_node")))).open_under(
            self._more
        )

    def _switch_selected(self) -> None:
        self._document.ablation.toggle(self._document.selected_node)

    def _follow(self) -> None:
        scene, node = self.canvas.scene, self._document.selected_node
        self._switch.setVisible(self._document.ablation.can_switch(node))
        self._switch.setText("Switch on" if node in scene.snapshot.view.off else "Switch off")
        self._editor.follow(scene.layout)
        self._legend.show_for(scene.style)
        hints = [] if scene.layout.card.numbered else ["zoom in for numbers"]
        self._omissions.setText(" · ".join(scene.omissions + hints))
        self._pan.setVisible(scene.layout.overflow >= 1)
        self._pan.setRange(0, round(scene.layout.overflow))
        self._pan.setPageStep(self.canvas.width())
        self._pan.setValue(round(scene.layout.pan))
