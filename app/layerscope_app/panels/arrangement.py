"""The theme, the size of type, and which panels are in sight. It is remembered between starts."""

from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QSplitter, QWidget

from layerscope_app.controls.widgets import menu_item
from layerscope_app.document.files.preferences import preferences
from layerscope_app.theme.colours import DARK, LIGHT
from layerscope_app.theme.look import apply_theme, look

_PANELS = {
    "sidebar": ("Settings panel", "F7"),
    "equation": ("Mathematics panel", "F8"),
    "results": ("Plots", "F9"),
}
_PRESENTING = {1700: 1.35, 1400: 1.25, 0: 1.15}
"""By the window's least width, the largest type that leaves room for every panel."""
_BESIDE_A_LESSON = 1.1
_RESIZE_REST = 300
_USUAL_WIDTH = 1280
_FRAME = QSize(16, 64)
"""Room for the title bar and borders, whose size is not known before the window shows."""


class Arrangement(QObject):
    restyled = Signal()
    """Every view must be built again."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._saved = window, preferences()
        self._panels: dict[str, QWidget] = {}
        self._splitter: QSplitter | None = None
        self._actions: dict[str, QAction] = {}
        self._lesson = False
        system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self._on = {"dark": system_dark, "presenting": False, **dict.fromkeys(_PANELS, True)}
        self._on = {name: bool(self._saved.value(name, on, bool)) for name, on in self._on.items()}
        self._restyle()  # so that the first size suits the type
        geometry = self._saved.value("geometry")
        if not (isinstance(geometry, QByteArray) and window.restoreGeometry(geometry)):
            room = window.screen().availableSize() - _FRAME
            window.resize((QSize(1440, 900) * look.zoom).boundedTo(room))
        self._restyle()
        self._resizing = QTimer(self, singleShot=True, interval=_RESIZE_REST)
        self._resizing.timeout.connect(self._follow_size)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self._on["presenting"]:
            self._resizing.start()
        return False

    def _follow_size(self) -> None:
        if self._restyle():
            self.restyled.emit()

    def manage(self, splitter: QSplitter, panels: dict[str, QWidget]) -> None:
        self._splitter, self._panels = splitter, panels
        splitter.setChildrenCollapsible(False)
        splitter.setStretchFactor(1, 3)
        splitter.setStretchFactor(2, 1)
        state = self._saved.value(f"splitter {look.zoom}")
        if not (isinstance(state, QByteArray) and splitter.restoreState(state)):
            # The shares last when the window grows, so those of a cramped one would not do.
            width = max(self._window.width(), _USUAL_WIDTH)
            side, plots = look.px(256), max(look.px(330), round(0.26 * width))
            centre = width - plots
            if self._on["sidebar"]:
                centre -= side
            splitter.setSizes([side, centre, plots])
        self._show_panels()

    def fill(self, menu: QMenu) -> None:
        self._actions = {
            name: menu_item(menu, text, partial(self.toggle, name), [keys], self._on[name])
            for name, (text, keys) in {
                **_PANELS,
                "dark": ("Dark theme", "Ctrl+D"),
                "presenting": ("Presentation mode", "F5"),
            }.items()
        }

    def toggle(self, name: str) -> None:
        self.remember()
        self._on[name] = not self._on[name]
        if name in _PANELS:
            self._show_panels()
        else:
            self._restyle()
            self.restyled.emit()

    def make_room(self, lesson: bool) -> None:
        """A lesson starts with every panel, and has a wider sidebar for its text."""
        if lesson and not self._lesson:
            self._on |= dict.fromkeys(_PANELS, True)
        self._lesson = lesson
        self._panels["sidebar"].setMinimumWidth(look.px(316 if lesson else 256))
        self._show_panels()
        self._follow_size()

    def remember(self) -> None:
        for name, on in self._on.items():
            self._saved.setValue(name, on)
        self._saved.setValue("geometry", self._window.saveGeometry())
        if self._splitter:
            self._saved.setValue(f"splitter {look.zoom}", self._splitter.saveState())
        self._saved.sync()

    def _show_panels(self) -> None:
        for name, action in self._actions.items():
            action.setChecked(self._on[name])
        for name, panel in self._panels.items():
            panel.setHidden(not self._on[name])

    def _restyle(self) -> bool:
        """Returns whether the look changed. A 4K screen that is not scaled gets larger type too."""
        unscaled = 1.5 if self._window.screen().size().height() >= 2000 else 1
        width = self._window.width()
        large = next(zoom for least, zoom in _PRESENTING.items() if width >= least)
        if self._lesson and width < 1700:
            large = _BESIDE_A_LESSON
        wanted = (
            DARK if self._on["dark"] else LIGHT,
            unscaled * (large if self._on["presenting"] else 1),
        )
        application = QApplication.instance()
        if wanted == (look.colours, look.zoom) or not isinstance(application, QApplication):
            return False
        look.colours, look.zoom = wanted
        apply_theme(application)
        return True
