"""Switching hidden nodes off, to see the plots and scores without them. It is not an edit."""

from PySide6.QtCore import QObject

from layerscope.analysis.node_sum import NodeRef
from layerscope.network.graph import Graph
from layerscope.project.snapshot import is_hidden
from layerscope_app.document.notices import Notice, Notices
from layerscope_app.document.worker.connection import WorkerConnection
from layerscope_app.words import nodes_off

_TOPIC = "switched off"


class Ablation(QObject):
    def __init__(self, connection: WorkerConnection, notices: Notices, parent: QObject) -> None:
        super().__init__(parent)
        self._connection, self._notices = connection, notices
        self._member = connection.view.member
        connection.view_changed.connect(self._follow_member)

    @property
    def off(self) -> frozenset[NodeRef]:
        return self._connection.view.off

    def can_switch(self, node: NodeRef | None) -> bool:
        return node is not None and is_hidden(node, self._connection.snapshot.setup.graph)

    def toggle(self, node: NodeRef | None) -> None:
        if node and self.can_switch(node):
            self._connection.look_at(off=self.off ^ {node})

    def switch_all_on(self) -> None:
        self._connection.look_at(off=frozenset())

    def keep_within(self, graph: Graph) -> None:
        """So that a node which is added later in the same place starts switched on."""
        self._connection.look_at(off=frozenset(n for n in self.off if is_hidden(n, graph)))

    def _follow_member(self) -> None:
        """Another member's nodes have only their places in common with these."""
        if self._member != self._connection.view.member:
            self._member = self._connection.view.member
            self.switch_all_on()

    def announce(self) -> None:
        snapshot = self._connection.snapshot
        if not snapshot.view.off:
            self._notices.clear(_TOPIC)
            return
        pronoun = "them" if len(snapshot.view.off) > 1 else "it"
        text = (
            f"{nodes_off(snapshot)}: outputs and scores are without {pronoun}. Training, the test "
            "score, and saved models and predictions use every node."
        )
        notice = Notice(text, mends=(("Switch on", self.switch_all_on),), lasting=True)
        if self._notices.shown.get(_TOPIC) != notice:
            self._notices.post(_TOPIC, notice)
