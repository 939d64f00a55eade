"""A node that is switched off changes the score line, and nothing that leaves the window."""

import pandas as pd
from numpy.testing import assert_allclose

import layerscope as ls
from layerscope.analysis.node_sum import NodeRef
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
