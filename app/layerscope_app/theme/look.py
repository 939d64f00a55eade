"""The program's one look: its palette, its fonts and its style sheet."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from layerscope_app.theme.colours import LIGHT, Palette, mixed
from layerscope_resources import FOLDER

ICONS = FOLDER / "icons"


@dataclass
class Look:
    colours: Palette = LIGHT
    zoom: float = 1.0

    def px(self, size: float) -> int:
        return round(size * self.zoom)


look = Look()


@cache
def font(size: int, bold: bool = False, italic: bool = False, tabular: bool = True) -> QFont:
    """Digits of one width keep changing numbers still."""
    result = QFont("Inter")
    result.setPixelSize(max(1, size))
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    result.setItalic(italic)
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    if tabular:
        result.setFeature(QFont.Tag("tnum"), 1)
    return result


@cache
def _load_fonts() -> None:
    for path in sorted((FOLDER / "fonts").glob("*.otf")):
        QFontDatabase.addApplicationFont(str(path))


def apply_theme(application: QApplication) -> None:
    _load_fonts()
    colours, role = look.colours, QPalette.ColorRole
    palette = QPalette(QColor(colours.paper), QColor(colours.paper))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), QColor(colours.ink)),
        ((role.Base, role.HighlightedText), QColor(colours.paper)),
        ((role.AlternateBase,), QColor(colours.canvas)),
        ((role.Highlight, role.Accent), QColor(colours.train)),
        ((role.PlaceholderText,), QColor(colours.muted)),
    ):
        for each in roles:
            palette.setColor(each, colour)
    if not application.styleSheet():
        application.setStyle("Fusion")
        # A first style sheet gives menus and tables the system's fonts, so it goes before ours.
        application.setStyleSheet("QWidget {}")
    application.setPalette(palette)
    application.setFont(font(look.px(13), tabular=False))
    application.setStyleSheet(_style_sheet())
    application.setWindowIcon(QIcon(str(ICONS / "layerscope.svg")))


def _style_sheet() -> str:
    c, px, icons = look.colours, look.px, ICONS.as_posix()
    faint = mixed(c.muted, c.paper, 0.5).name()
    return f"""
QPushButton, QToolButton, QComboBox, QAbstractSpinBox, QLineEdit {{
    background: {c.paper}; border: 1px solid {c.line}; border-radius: 6px;
    padding: 0 {px(7)}px; min-height: {px(25)}px; max-height: {px(25)}px; }}
QPushButton {{ padding: 0 {px(11)}px; }}
QAbstractSpinBox {{ padding: 0 0 0 {px(4)}px; }}
QAbstractSpinBox QLineEdit {{ border: none; padding: 0; }}
QPushButton:hover, QToolButton:hover, QComboBox:hover {{ background: {c.canvas}; }}
QPushButton:focus, QToolButton:focus, QComboBox:focus, QAbstractSpinBox:focus, QLineEdit:focus {{
    border-color: {c.ink}; outline: none; }}
QWidget:disabled {{ color: {faint}; }}
QPushButton[role=primary] {{ background: {c.ink}; color: {c.paper}; font-weight: 600; }}
QPushButton[role=primary]:focus {{ border-color: {c.validation}; }}
QPushButton[role=primary]:disabled {{ background: {c.line}; }}
QPushButton[role=quiet] {{ background: none; border-color: transparent; color: {c.muted};
    padding: 0 2px; text-align: left; }}
QPushButton[role=title] {{ background: none; border-color: transparent; font-weight: 600;
    padding: 0 2px; }}
QPushButton[role=small] {{ padding: 0; }}
QPushButton[role=icon] {{ padding: 0; border-color: transparent; }}
QPushButton[role=quiet]:focus, QPushButton[role=icon]:focus, QPushButton[role=title]:focus,
QPushButton[role=title]:hover {{
    border-color: {c.muted}; }}
QToolButton[popupMode="1"] {{ padding-right: {px(22)}px; }}
QToolButton::menu-button {{ border: none; border-left: 1px solid {c.line}; width: {px(18)}px; }}
QPushButton::menu-indicator {{ image: none; width: 0; }}
QComboBox {{ padding-right: 0; combobox-popup: 0; }}
QComboBox::drop-down {{ border: none; width: {px(17)}px; }}
QComboBox::down-arrow, QToolButton::menu-arrow {{
    image: url("{icons}/down.svg"); width: {px(11)}px; height: {px(11)}px; }}
QComboBox QAbstractItemView {{ border: 1px solid {c.line}; outline: none; }}
QComboBox QAbstractItemView::item {{ padding: 4px 6px; }}
QComboBox QAbstractItemView::item:selected {{ background: {c.line}; color: {c.ink}; }}
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: none; width: {px(17)}px; }}
QAbstractSpinBox::up-arrow {{ image: url("{icons}/up.svg"); width: {px(9)}px; height: {px(9)}px; }}
QAbstractSpinBox::down-arrow {{
    image: url("{icons}/down.svg"); width: {px(9)}px; height: {px(9)}px; }}
QCheckBox::indicator {{ width: {px(14)}px; height: {px(14)}px; border: 1px solid {faint};
    border-radius: 4px; background: {c.paper}; }}
QCheckBox::indicator:checked {{ image: url("{icons}/tick.svg"); border-color: {c.ink}; }}
QRadioButton::indicator {{ width: {2 * px(6)}px; height: {2 * px(6)}px; border: 1px solid {c.muted};
    border-radius: {px(6) + 1}px; background: {c.paper}; }}
QRadioButton::indicator:checked {{ background: {c.ink}; border-color: {c.ink}; }}
QRadioButton::indicator:focus {{ border-color: {c.validation}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QSlider {{ min-height: {px(18)}px; }}
QSlider::groove {{ height: 4px; background: {c.line}; border-radius: 2px; }}
QSlider::handle {{ width: 14px; margin: -5px 0; border-radius: 7px; background: {c.ink}; }}
QSlider::handle:focus {{ background: {c.validation}; }}
QTabBar::tab {{ color: {c.muted}; padding: 4px 1px; margin-right: {px(12)}px; border: none;
    border-bottom: 2px solid transparent; font-weight: 600; }}
QTabBar::tab:selected {{ color: {c.ink}; border-bottom-color: {c.ink}; }}
QTabBar::tab:selected:focus {{ border-bottom-color: {c.validation}; }}
QLabel[role=heading] {{ font-weight: 600; font-size: {px(14)}px; }}
QLabel[role=muted] {{ color: {c.muted}; }}
QLabel[role=note] {{ color: {c.muted}; font-size: {px(12)}px; }}
QLabel[role=problem] {{ color: {c.problem}; }}
QFrame[role=popup], QMenu {{ background: {c.paper}; border: 1px solid {faint}; }}
QMenu {{ padding: 4px; }}
QMenu::item {{ padding: 5px 18px 5px 12px; border-radius: 4px; }}
QMenu::item:selected, QMenuBar::item:selected {{ background: {c.line}; color: {c.ink}; }}
QMenu::separator {{ height: 1px; background: {c.line}; margin: 4px 6px; }}
QFrame[role=notice] {{ background: {mixed(c.validation, c.paper, 0.1).name()}; }}
QFrame[role=alarm] {{ background: {mixed(c.problem, c.paper, 0.12).name()}; }}
QMenuBar {{ background: {c.paper}; }}
QToolBar {{ background: {c.paper}; border: none; border-bottom: 1px solid {c.line};
    padding: 4px 10px 7px; spacing: {px(6)}px; }}
QStatusBar {{ border-top: 1px solid {c.line}; color: {c.muted}; }}
QStatusBar::item {{ border: none; }}
QSplitter::handle {{ background: {c.line}; }}
QScrollArea {{ border: none; }}
QScrollBar {{ background: transparent; border: none; }}
QScrollBar:vertical {{ width: 7px; }}
QScrollBar:horizontal {{ height: 9px; }}
QScrollBar::handle {{ background: {c.line}; border-radius: 4px;
    min-width: 24px; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QProgressBar {{ border: none; background: {c.line}; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {c.validation}; border-radius: 3px; }}
QTableCornerButton::section {{ background: {c.canvas}; border: none; }}
QTableView {{ border: 1px solid {c.line}; gridline-color: {c.line}; }}
QHeaderView::section {{ background: {c.canvas}; color: {c.muted}; border: none; padding: 3px 6px; }}
QToolTip {{ background: {c.ink}; color: {c.paper}; border: none; padding: 6px; }}
"""
