"""The manual, in a window of its own. It shows the same Markdown files as the repository."""

import os
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QFont,
    QImage,
    QKeySequence,
    QResizeEvent,
    QShortcut,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
)
from PySide6.QtWidgets import QLineEdit, QTextBrowser, QWidget

from layerscope_app.controls.key_names import with_native_keys
from layerscope_app.controls.widgets import button, column, explained, label, row
from layerscope_app.theme.look import look
from layerscope_resources import manual_folder

CONTENTS = "README.md"
_MARGIN = 22


def manual_pages() -> list[Path]:
    """The contents, and then the pages in the order in which it links to them."""
    contents = manual_folder() / CONTENTS
    names = re.findall(r"\]\((docs/[\w-]+\.md)\)", contents.read_text("utf-8"))
    return [contents, *(manual_folder() / name for name in dict.fromkeys(names))]


def _linked_file(page: Path, link: str) -> Path:
    """A link into the source leads to the installed package's own file."""
    if source := re.fullmatch(r"(?:\.\./)?(?:engine|resources)/(\w+)/(.+)", link):
        return Path(str(files(source[1]) / source[2]))
    return Path(os.path.normpath(page.parent / link))


def _markdown_of(path: Path) -> str:
    text = path.read_text("utf-8")
    if path.name == CONTENTS:  # the rest of it is about installing
        text = "# The manual\n\n" + text[text.index("| page |") :]
    return with_native_keys(text) if path.suffix == ".md" else f"# {path.name}\n\n````\n{text}````"


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return map(document.findBlockByNumber, range(document.blockCount()))


def _anchor_of(heading: str) -> str:
    """As GitHub names it. Qt's Markdown gives headings no anchors."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Manual")
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.path = manual_folder() / CONTENTS

    def load(self, path: Path, anchor: str = "") -> None:
        self.path, document = path, self.document()
        document.clear()
        document.setMarkdown(_markdown_of(path))
        document.setDocumentMargin(look.px(_MARGIN))
        editing = QTextCursor(document)
        editing.beginEditBlock()  # so that the page is laid out once
        for block in _blocks(document):
            self._style_block(block)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                self._style_table(frame)
        editing.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        document.documentLayout().documentSize()  # finishes the layout, which scrolling needs
        if anchor:
            self.scrollToAnchor(anchor)

    def reload(self) -> None:
        position = self.verticalScrollBar().value()
        self.load(self.path)
        self.verticalScrollBar().setValue(position)

    def _style_block(self, block: QTextBlock) -> None:
        style = block.blockFormat()
        if style.hasProperty(QTextFormat.Property.BlockCodeFence):
            style.setBackground(QColor(look.colours.canvas))
            style.setNonBreakableLines(False)
        elif style.headingLevel():
            style.setTopMargin(look.px(18))
            style.setBottomMargin(look.px(8))
        elif not (block.textList() or QTextCursor(block).currentTable()):
            style.setTopMargin(look.px(9))
            style.setBottomMargin(look.px(9))
        QTextCursor(block).setBlockFormat(style)
        for span in block.textFormats():
            cursor = QTextCursor(block)
            cursor.setPosition(block.position() + span.start)
            cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
            cursor.setCharFormat(self._styled(QTextCharFormat(span.format), block))

    def _styled(self, style: QTextCharFormat, block: QTextBlock) -> QTextCharFormat:
        if style.isImageFormat():
            return self._fitted_picture(style)
        if style.isAnchor():
            style.setForeground(QColor(look.colours.positive))
        if style.fontFixedPitch() or block.blockFormat().hasProperty(
            QTextFormat.Property.BlockCodeFence
        ):
            style.clearProperty(QTextFormat.Property.FontPointSize)
            style.setProperty(QTextFormat.Property.FontPixelSize, look.px(12))
        if style.fontWeight() > QFont.Weight.DemiBold:  # the boldest face that is bundled
            style.setFontWeight(QFont.Weight.DemiBold)
        if block.blockFormat().headingLevel():
            style.setAnchor(True)
            style.setAnchorNames([_anchor_of(block.text())])
        return style

    def _fitted_picture(self, style: QTextCharFormat) -> QTextCharFormat:
        """Scaled here, since the layout's own scaling makes small type ragged."""
        picture, ratio = style.toImageFormat(), self.devicePixelRatioF()
        image = QImage(str(self.path.parent / picture.name()))
        width = min(image.width(), max(200, self.width() - look.px(2 * _MARGIN + 12)))
        image = image.scaledToWidth(
            round(width * ratio), Qt.TransformationMode.SmoothTransformation
        )
        self.document().addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), image
        )
        picture.setWidth(width)
        return picture

    def _style_table(self, table: QTextTable) -> None:
        style = table.format()
        style.setBorder(1)
        style.setBorderCollapse(True)
        style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        style.setBorderBrush(QColor(look.colours.line))
        style.setCellSpacing(0)
        style.setCellPadding(look.px(5))
        style.setTopMargin(look.px(8))
        style.setBottomMargin(look.px(8))
        style.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        table.setFormat(style)


class Manual(QWidget):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.setWindowTitle("Layerscope manual")
        self.resize(look.px(860), min(look.px(820), window.height()))
        self.page = Page()
        self.page.anchorClicked.connect(self.follow)
        self._visited: list[tuple[Path, int]] = []
        self._back = button("‹ Back", "The page before.", self._go_back, name="Back")
        self._back.setEnabled(False)
        contents = button("Contents", "The list of pages.", lambda: self._visit(manual_pages()[0]))
        tip = "Enter goes to the next place, on this page and then on the others."
        self._sought = explained(QLineEdit(placeholderText="Find in the manual"), "Find", tip)
        self._sought.setFixedWidth(look.px(240))
        self._sought.returnPressed.connect(self._find_next)
        self._missing = label(role="problem")
        self._sought.textEdited.connect(self._missing.clear)
        head = row(self._back, contents, None, self._missing, self._sought, margin=8)
        self.setLayout(column(head, self.page, spacing=0))
        keys = QKeySequence.StandardKey
        QShortcut(keys.Find, self).activated.connect(self._sought.setFocus)
        QShortcut(keys.FindNext, self).activated.connect(self._find_next)
        QShortcut(keys.Back, self).activated.connect(self._back.click)
        QShortcut(keys.Close, self).activated.connect(self.close)
        self._refit = QTimer(self, singleShot=True, interval=100)
        self._refit.timeout.connect(self.page.reload)
        self.layout().activate()  # type: ignore[union-attr]
        self.page.reload()
        self.page.setFocus()

    def follow(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
        elif link.path():
            self._visit(_linked_file(self.page.path, link.path()), link.fragment())
        else:
            self._visit(self.page.path, link.fragment())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.oldSize().isValid() and event.oldSize().width() != event.size().width():
            self._refit.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.layout():
            self._refit.start()

    def _visit(self, path: Path, anchor: str = "") -> None:
        self._visited.append((self.page.path, self.page.verticalScrollBar().value()))
        self._back.setEnabled(True)
        self.page.load(path, anchor)

    def _go_back(self) -> None:
        path, position = self._visited.pop()
        self._back.setEnabled(bool(self._visited))
        self.page.load(path)
        self.page.verticalScrollBar().setValue(position)

    def _find_next(self) -> None:
        sought, pages = self._sought.text(), manual_pages()
        if not sought or self.page.find(sought):
            return
        after = pages.index(self.page.path) + 1 if self.page.path in pages else 0
        for path in pages[after:] + pages[:after]:
            document = QTextDocument()
            document.setMarkdown(_markdown_of(path))
            if not document.find(sought).isNull():
                self._visit(path)
                self.page.find(sought)
                return
        self._missing.setText("Not in the manual")
