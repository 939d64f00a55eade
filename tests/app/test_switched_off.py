"""A node that is switched off changes the score line, and nothing that leaves the window."""

import pandas as pd
from numpy.testing import assert_allclose

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef
from layerscope_app.document.edits import data_edits
from layerscope_app.document.files.predicting import predict_to_file
from layerscope_app.plots.score_line import ScoreLine


def test_files_and_the_test_score_use_every_node(launch, tmp_path):
    ui = launch("sine", epochs=5, hidden=[3])
    ui.train_until_it_stops()
    whole, line = ui.snapshot.predictor, ui.window.findChild(ScoreLine)
    before = line.values[1].text()
    ui.click("Test score")
    test_score = line.test.text()
    ui.document.ablation.toggle(NodeRef(1, 0))
    ui.settle()
    assert "with 1 node off" in line.caption.text()
    assert line.values[1].text() != before
    assert line.intact.isVisible()
    ui.click("Test score")
    assert line.test.text().startswith(test_score)

    table, out, model = (tmp_path / name for name in ("new.csv", "out.csv", "m.safetensors"))
    table.write_text("x\n0.5\n-1.5\n2.0\n")
    predict_to_file(ui.document, table, out)
    ui.window.storage.export_model(model, "safetensors")
    ui.settle()
    expected = whole.predict(table).y
    assert_allclose(pd.read_csv(out).y, expected, rtol=1e-5)
    assert_allclose(ls.load(model).predict(table).y, expected, rtol=1e-5)


def test_the_map_shows_the_output_while_the_pointer_rests_on_a_node_that_is_off(launch):
    ui = launch()
    node, key = NodeRef(1, 0), ui.window.results.pages["map"].key
    of_output = [text for text, *_ in key.entries][:2]
    ui.qtbot.mouseMove(ui.canvas, ui.place_of(node))
    ui.wait_until(lambda: "node 1" in key.entries[0][0])
    ui.document.ablation.toggle(node)
    ui.settle()
    assert [text for text, *_ in key.entries][:2] == of_output


def test_its_notice_comes_only_once_the_probe_has_the_new_network(launch):
    """A notice resizes the views, which then read the probe."""
    ui = launch("circle")
    document, inputs = ui.document, []
    data_edits.new_network(document, "5-3-1")
    document.ablation.toggle(NodeRef(1, 0))
    document.notices.changed.connect(lambda: inputs.append(len(document.probe.values)))
    ui.settle()
    assert set(inputs) == {5}
