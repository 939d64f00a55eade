"""Opening, running and writing models, beside onnxruntime."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from onnx import helper, numpy_helper

import layerscope as ls
from experiments import timed
from layerscope.exchange.formats import FORMATS
from window import close, opened

SIZES = [(13, 64, 64, 1), (784, 1024, 256, 10), (784, 4096, 2048, 10)]
PEER = "import sys, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])"
PEER_COMMAND = """import sys, onnxruntime, pandas as pd
rows = pd.read_csv(sys.argv[2], dtype="float32").to_numpy()
(outputs,) = onnxruntime.InferenceSession(sys.argv[1]).run(None, {"input": rows})
pd.DataFrame(outputs).to_csv(sys.stdout, index=False)"""
OURS = "import sys, layerscope; layerscope.load(sys.argv[1])"


def as_others_write_it(network):
    """Products and ReLUs in float32. Our own export prepares its columns in float64, so without
    its card it would open as a float64 network, which onnxruntime's is not."""
    nodes, arrays, read = [], [], "input"
    for k, (w, b) in enumerate(zip(network.weights, network.biases, strict=True)):
        arrays += [numpy_helper.from_array(w.copy(), f"w{k}"), numpy_helper.from_array(b, f"b{k}")]
        nodes.append(helper.make_node("Gemm", [read, f"w{k}", f"b{k}"], [read := f"z{k}"]))
        if k < len(network.layers) - 1:
            nodes.append(helper.make_node("Relu", [read], [read := f"y{k}"]))
    first, last = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", size])
        for name, size in (("input", network.inputs), (read, network.graph.outputs))
    )
    graph = helper.make_graph(nodes, "network", [first], [last], arrays)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def measure(sizes, folder):
    layers = [*(ls.Layer(size, "relu") for size in sizes[1:-1]), ls.Layer(sizes[-1])]
    network, path = ls.Network(sizes[0], layers), folder / "theirs.onnx"
    print(f"\n{network.graph}, {network.parameter_count:,} parameters")
    for name, kind in FORMATS.items():
        print(
            f"  export as {name}: "
            f"{timed(ls.export, network, folder / f'm{kind.ending}', name):.2f} s"
        )
    onnx.save(as_others_write_it(network), path)
    ours, peer = (
        timed(subprocess.check_call, [sys.executable, "-c", c, path]) for c in (OURS, PEER)
    )
    print(f"  open in a new Python: {ours:.2f} s, {ours / peer:.1f} times onnxruntime")
    x = np.random.default_rng(0).normal(size=(5000, sizes[0])).astype(np.float32)
    model, session = ls.load(path), onnxruntime.InferenceSession(str(path))
    calls = {
        "outputs": (model.outputs, x),
        "predict": (model.predict, x),
        # Last, since its threads keep spinning for a while and would slow what follows.
        "onnxruntime": (session.run, None, {"input": x}),
    }
    seconds = {
        name: statistics.median(timed(*call) for _ in range(5)) for name, call in calls.items()
    }
    peer = seconds.pop("onnxruntime")
    for name, ours in seconds.items():
        print(f"  5,000 rows, {name}: {ours:.3f} s, {ours / peer:.1f} times onnxruntime")
    names = [each.name for each in model.preparation.inputs]
    pd.DataFrame(x, columns=names).to_csv(table := folder / "rows.csv", index=False)
    ours, peer = (
        timed(subprocess.check_output, [sys.executable, *words, path, table])
        for words in (("-m", "layerscope_app", "predict"), ("-c", PEER_COMMAND))
    )
    print(f"  5,000 rows, command: {ours:.2f} s, {ours / peer:.1f} times pandas and onnxruntime")

    window, watcher = opened(ls.open_project("circle"))
    document = window.document

    def wait(what):
        found = []
        seconds = timed(
            lambda: found.extend(
                watcher.watch(
                    until=lambda: not document.jobs.pending and document.connection.settled
                )
            )
        )
        stall = max(found[1], watcher.watch(0.4)[1])
        print(f"  {what} in the window: {seconds:.2f} s, stall {stall:.0f} ms")

    window.files.open(path)
    wait("open")
    assert document.snapshot.setup.graph == network.graph
    window.storage.export_model(folder / "again.onnx", "onnx")
    wait("export")
    close(window)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for sizes in SIZES:
            measure(sizes, Path(folder))
