"""For an ensemble: which member the diagram shows."""

from PySide6.QtWidgets import QFrame

from layerscope.errors import LayerscopeError
from layerscope.settings import Spec, specs
from layerscope_app.controls.fields import NumberBox, TickBox
from layerscope_app.controls.widgets import label, row
from layerscope_app.document.document import Document
from layerscope_app.document.inspection.viewing import Choices
from layerscope_app.theme.look import look

_MEMBER = Spec("Member", "The member that the diagram and the mathematics show.", int, least=1)


class MemberBar(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, viewing = document, document.viewing
        self.setProperty("role", "notice")
        self._member = NumberBox(
            document, _MEMBER, lambda: document.connection.view.member + 1, self._show
        )
        self._member.setFixedWidth(look.px(58))
        self._text = label(wrap=True)
        spread = TickBox(
            document,
            specs(Choices)["spread"],
            lambda: viewing.choices.spread,
            lambda on: viewing.choose(spread=on),
        )
        spread.setText("spread between seeds")
        layout = row(8, label("Member"), self._member, self._text, spread, 4, margin=3)
        layout.setStretchFactor(self._text, 1)
        self.setLayout(layout)
        document.frame.connect(self._refresh)
        self._refresh()

    def _show(self, number: int) -> None:
        if number > (members := self._document.setup.ensemble):
            raise LayerscopeError(f"The ensemble has {members} members.")
        self._document.connection.look_at(member=number - 1)

    def _refresh(self) -> None:
        members = self._document.snapshot.setup.ensemble
        self.setVisible(members > 1)
        if members > 1:
            self._member.refresh()
            self._text.setText(f"of {members} is drawn. Plots and predictions use their mean.")
