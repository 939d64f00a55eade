"""A lesson's Markdown, with typeset formulas and its own pictures. Nothing else is ever loaded."""

import math
import re
from collections.abc import Mapping
from inspect import cleandoc

from PySide6.QtCore import QSize, QUrl, Signal
from PySide6.QtGui import (
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextImageFormat,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerscope_app.controls.key_names import with_native_keys
from layerscope_app.lessons.text_images import TextImage, formula_image, picture_image
from layerscope_app.theme.look import font, look

# A price such as "$5 or $6" is no formula: none has a space inside its signs, or a digit after.
_CODE_OR_FORMULA = re.compile(
    r"(?s)`[^`]*`|\\\$|\$\$(?P<display>.+?)\$\$|\$(?P<inline>[^\s$](?:[^$`]*[^\s$`\\])?)\$(?!\d)"
)
_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownNoHTML
_FORMULA = "formula:"
_LINE_END = re.compile(r" ([−×/≈=←·]) ")


class RichText(QWidget):
    clicked = Signal()

    def __init__(self, text: str = "", pictures: Mapping[str, bytes] | None = None) -> None:
        super().__init__()
        self._pictures, self._text = pictures or {}, ""
        self._documents: dict[int, QTextDocument] = {}
        """By width, since formulas and pictures shrink to fit."""
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.set_text(text)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str) -> None:
        """Without text it takes no room."""
        if text != self._text:
            self._text, self._documents = text, {}
            self.setAccessibleName(text)
            self.updateGeometry()
            self.update()
        if self.parent() or not text:
            self.setVisible(bool(text))

    def document(self, width: int) -> QTextDocument:
        if width not in self._documents:
            if len(self._documents) > 4:
                self._documents.clear()
            self._documents[width] = _typeset(
                self._text, self._pictures, max(40, width), self.devicePixelRatioF()
            )
        return self._documents[width]

    def heightForWidth(self, width: int) -> int:
        return math.ceil(self.document(width).size().height())

    def sizeHint(self) -> QSize:
        return QSize(look.px(120), look.px(16))

    def paintEvent(self, event: QPaintEvent) -> None:
        document = self.document(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            document.drawContents(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
        super().mousePressEvent(event)


def _typeset(text: str, pictures: Mapping[str, bytes], width: int, ratio: float) -> QTextDocument:
    markdown, formulas = _without_formulas(cleandoc(text))
    document = QTextDocument()
    document.setDefaultFont(font(look.px(13), tabular=False))
    document.setDocumentMargin(0)
    document.setIndentWidth(look.px(18))
    document.setMarkdown(with_native_keys(markdown), _MARKDOWN)
    # Qt would look for an unknown name on the disk, so every image is replaced.
    for number, (place, found) in enumerate(reversed(_images(document))):
        cursor = QTextCursor(document)
        cursor.setPosition(place)
        cursor.setPosition(place + 1, QTextCursor.MoveMode.KeepAnchor)
        name, image = found.name(), None
        words = str(found.property(QTextFormat.Property.ImageAltText) or "")
        if name in formulas:
            words, display = formulas[name]
            image = formula_image(words, display, width, ratio)
        elif name in pictures:
            image = picture_image(name, pictures[name], width, ratio)
        if image is None:
            cursor.insertText(words, QTextCharFormat())
        else:
            _insert(cursor, f"image:{number}", image)
    _space_paragraphs(document)
    document.setTextWidth(width)
    return document


def _without_formulas(text: str) -> tuple[str, dict[str, tuple[str, bool]]]:
    """Each becomes an image. By that image's name: its LaTeX, and whether it has its own line."""
    formulas: dict[str, tuple[str, bool]] = {}
    parts, end = [], 0
    for match in _CODE_OR_FORMULA.finditer(text):
        parts.append(_prose(text[end : match.start()]))
        end, name = match.end(), f"{_FORMULA}{len(formulas)}"
        if latex := match["display"] or match["inline"]:
            formulas[name] = latex, bool(match["display"])
            parts.append(f"\n\n![f]({name})\n\n" if match["display"] else f"![f]({name})")
        else:
            parts.append(match[0])
    return "".join((*parts, _prose(text[end:]))), formulas


def _prose(text: str) -> str:
    """A line does not end in the middle of a term, and the star in w*x is a product."""
    return re.sub(r"(?<=\w)\*(?=\w)", r"\\*", _LINE_END.sub(" \\1\u00a0", text))


def _images(document: QTextDocument) -> list[tuple[int, QTextImageFormat]]:
    found, cursor = [], QTextCursor(document)
    for place in range(document.characterCount() - 1):
        if document.characterAt(place) == "\ufffc":
            cursor.setPosition(place + 1)
            found.append((place, cursor.charFormat().toImageFormat()))
    return found


def _insert(cursor: QTextCursor, name: str, drawn: TextImage) -> None:
    image = drawn.image
    cursor.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    form, size = QTextImageFormat(), image.deviceIndependentSize()
    form.setName(name)
    form.setWidth(size.width())
    form.setHeight(size.height())
    form.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignBaseline)
    form.setFont(drawn.font)
    cursor.insertImage(form)


def _space_paragraphs(document: QTextDocument) -> None:
    block = document.begin()
    while block.isValid():
        form = block.blockFormat()
        form.setTopMargin(look.px(2 if block.textList() else 6) if block.position() else 0)
        form.setBottomMargin(0)
        QTextCursor(block).setBlockFormat(form)
        block = block.next()
