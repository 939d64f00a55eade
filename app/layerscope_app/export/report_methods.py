"""A run in the words of a paper's methods section. Each topic is a function of its own."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from layerscope.analysis.importance import Importance
from layerscope.analysis.scores import PartScores
from layerscope.model.dataset import Dataset
from layerscope.names import listed
from layerscope.network.activations import ACTIVATIONS
from layerscope.physics.verdict import Verdict
from layerscope.project.project import Project
from layerscope.setup.setup import Setup
from layerscope.training.losses import LOSSES
from layerscope.training.settings import Training
from layerscope.training.stopping import POOR_MEMBERS
from layerscope_app.words import counted, score, score_interval

_MOST_NAMES = 12


def methods(
    project: Project, scores: dict[str, PartScores], importance: Importance, verdict: Verdict | None
) -> str:
    setup, dataset = project.setup, project.setup.dataset
    sentences = [*_task(setup)]
    if dataset:
        sentences += [*_split(dataset), *_preparation(dataset, bool(setup.equations))]
    sentences += [*_network(setup), *_training(project)]
    if verdict:
        sentences += _verdict(verdict, setup)
    sentences += [*_scores(scores), *_ranking(importance)]
    return " ".join(sentences)


def _joined(items: Sequence[str]) -> str:
    if not 1 < len(items) <= _MOST_NAMES:
        return listed(items, _MOST_NAMES)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def _task(setup: Setup) -> Iterator[str]:
    preparation = setup.preparation
    targets = _joined([each.title for each in preparation.targets])
    if preparation.classes:
        targets += f" ({len(preparation.classes)} classes)"
    inputs = _joined([each.title for each in preparation.inputs])
    if len(preparation.inputs) > _MOST_NAMES:
        inputs = counted(len(preparation.inputs), "input")
    yield (
        f"A feed-forward neural network was used to predict {targets} from {inputs}, "
        f"with Layerscope {version('layerscope')}."
    )


def _split(dataset: Dataset) -> Iterator[str]:
    usage, (train, validation, test) = dataset.usage, map(len, dataset.rows.values())
    rows = f"{train + validation + test:,} rows of “{dataset.table.name}”"
    how = {
        "order": f"in order of {usage.order_by}" if usage.order_by else "in the table's order",
        "group": f"at random by {usage.group}, keeping each group whole (seed {usage.split_seed}),",
    }.get(usage.split_by, f"at random (seed {usage.split_seed})")
    counts = {"training": train, "validation": validation, "test": test}
    if validation or test:
        parts = _joined([f"{count:,} {part}" for part, count in counts.items() if count])
        yield f"The {rows} were split {how} into {parts} rows."
    else:
        yield f"All {rows} were training rows."
    if dataset.split.crossing:
        yield f"Of the held-out rows, {dataset.split.crossing:,} repeated a training row."


def _preparation(dataset: Dataset, equations: bool) -> Iterator[str]:
    preparation = dataset.preparation
    if dataset.from_model:
        yield "The columns were prepared as for the model's original training."
        return
    variables = (*preparation.inputs, *preparation.targets)
    if logs := [each.name for each in variables if each.log]:
        yield f"Logarithms were taken of {_joined(logs)}."
    if preparation.derived:
        yield f"The inputs were extended by {_joined([e.name for e in preparation.derived])}."
    numbers = [each for each in variables if each.categories is None]
    if dataset.usage.scaled and preparation.picture_side:
        yield "All pixels were put on one common scale, taken from the training rows."
    elif dataset.usage.scaled and equations:
        yield "The inputs were scaled by the ranges of the equations."
    elif dataset.usage.scaled and numbers:
        yield "Numeric columns were standardised on the training rows."
    if any(each.categories for each in preparation.inputs):
        yield "Categorical inputs were one-hot encoded."
    if any(dataset.table[e.name].missing for e in preparation.inputs if e.categories is None):
        yield "Missing numeric inputs were filled with their training mean."


def _network(setup: Setup) -> Iterator[str]:
    *hidden, output = layers = setup.graph.layers
    shape = "no hidden layer"
    if hidden:
        sizes = _joined([f"{e.size:,} {ACTIVATIONS[e.activation].label}" for e in hidden])
        shape = f"{counted(len(hidden), 'hidden layer')} of {sizes} nodes"
    if skips := sum(len(layer.skips) for layer in layers):
        shape += f", {counted(skips, 'skip connection')}"
    yield (
        f"The network had {shape}, and its output was {output.activation} "
        f"({counted(setup.graph.parameter_count, 'parameter')})."
    )
    if setup.ensemble > 1:
        yield f"An ensemble of {setup.ensemble} such networks was averaged."


def _training(project: Project) -> Iterator[str]:
    setup, state = project.setup, project.state
    if setup.pretrained:
        yield "The weights came from an earlier model."
    if not state.started:
        yield "No training was done in this run."
        return
    training = setup.training.in_effect
    yield (
        f"Training ran for {counted(state.epoch, 'epoch')} with {_optimizer(training)}, "
        f"in {setup.dtype} and with seed {training.seed}, to minimise {_cost(setup)}."
    )
    if training.l2 is None and not setup.equations:
        yield "L2 penalties were set from the training rows by MacKay's evidence rule."
    rates = sorted({layer.dropout for layer in setup.graph.layers} - {0})
    if rates and "dropout" not in training.optimizer.ignores:
        yield f"Dropout of {_joined([f'{rate:g}' for rate in rates])} was applied in training."
    if setup.physics:
        yield f"The cost had terms for {_joined([each.formula for each in setup.physics.terms])}."
    if setup.physics.ranges:
        spans = [f"{e.name} from {e.low:.6g} to {e.high:.6g}" for e in setup.physics.ranges]
        yield f"They were imposed for {_joined(spans)}."
    kept = training.early_stop != "off" and any(member.kept_epoch for member in state.members)
    if kept and setup.dataset:
        rows = "validation" if len(project.dataset.rows["validation"]) else "training"
        which = f" (epoch {state.kept_epoch:,})" if state.kept_epoch else " of each network"
        yield f"The weights{which} with the best {rows} {training.early_stop} were kept."
    marks = [mark for mark in state.history.marks if not mark.text.startswith(POOR_MEMBERS)]
    if len(marks) < len(state.history.marks):
        yield "Members with a far higher loss than the best were replaced by copies of better ones."
    if marks:
        changes = _joined([f"“{mark.text}” at epoch {mark.epoch:,.0f}" for mark in marks])
        yield f"These are the final settings, after changes during the run: {changes}."
    if state.edited:
        yield "The network was edited by hand after its last epoch."


def _optimizer(training: Training) -> str:
    optimizer, details = training.optimizer, []
    if optimizer.rate is not None:
        details.append(f"learning rate {optimizer.rate:g}")
    if training.schedule != "constant":
        details.append(f"{training.schedule} schedule")
    details.append(f"batches of {training.batch_size:,}" if training.batch_size else "full batch")
    return f"{optimizer.label} ({', '.join(details)})"


def _cost(setup: Setup) -> str:
    training = setup.training.in_effect
    text = f"the {LOSSES[training.loss].label.lower()}".replace("huber", "Huber loss")
    if setup.physics.standalone:
        text = "the squared residuals at collocation points"
    if setup.dataset and setup.dataset.usage.sigmas:
        text += ", with each row weighted by 1/σ²"
    if training.class_weights == "balanced":
        text += ", with the classes weighted to count equally"
    for name, size in (("L1", training.l1), ("L2", training.l2)):
        if size:
            text += f", plus an {name} penalty of {size:g}"
    return text


def _verdict(verdict: Verdict, setup: Setup) -> Iterator[str]:
    if constants := [f"{name} = {each}" for name, each in verdict.constants.items()]:
        source = "the remaining residuals"
        if setup.dataset:
            source = "σ taken as absolute" if setup.given_noise else "the rows' scatter as noise"
        yield (
            f"The unknown constants were fitted together with the weights: {_joined(constants)} "
            f"(standard errors from the cost's curvature, with {source})."
        )
    yield f"The verdict on the terms was: “{verdict.headline}”"


def _scores(scores: dict[str, PartScores]) -> Iterator[str]:
    if not scores:
        return
    name, part = list(scores.items())[-1]
    several = len({each.target for each in part.scores}) > 1
    found = []
    for each in part.scores:
        if each.name in ("RMSE", "R²", "accuracy"):
            subject = f"{each.name} for {each.target}" if several else each.name
            interval = f"95% bootstrap CI {ends}; " if (ends := score_interval(each)) else ""
            value, linear = (score(each.name, v, 3) for v in (each.value, each.linear))
            found.append(f"the {subject} was {value} ({interval}linear baseline {linear})")
    rows = counted(part.rows, f"{'training' if name == 'train' else name} row")
    yield f"On the {rows}, {_joined(found)}."
    if name == "validation":
        yield "These rows were available for model selection, so this is no independent test."
    yield from part.remarks


def _ranking(importance: Importance) -> Iterator[str]:
    if len(importance.inputs) > 1:
        measure = importance.measure.removesuffix(" when shuffled")
        yield (
            f"The importance of each input was measured as the {measure} when it was permuted "
            f"among {importance.rows_in_words}, averaged over {importance.repeats} permutations."
        )
