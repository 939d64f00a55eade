import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import layerscope as ls
from layerscope.formulas.formula import Apply, Constant, Derivative, Value
from layerscope.formulas.parsing import FormulaError, parse_law
from layerscope.physics.equation_objective import EquationObjective

SPRING = "d(x,t,2) + 0.4*d(x,t) + 4*x = 0"
RNG = np.random.default_rng(0)
T, S = RNG.uniform(1, 2, (2, 60))
TABLE = pd.DataFrame({"t": T, "s (m)": S, "kind": ["p", "q"] * 30, "a": T * S, "b": np.exp(T - S)})


def swing(t):
    return np.exp(-0.2 * t) * np.cos(np.sqrt(3.96) * t)


def project_with(physics, **settings):
    return ls.open_project(
        TABLE, target=["a", "b"], physics=physics, hidden=[4, 3], ensemble=1, **settings
    )


@pytest.mark.parametrize(
    ("physics", "settings"),
    [
        ("d(a,t,2) + 0.4*d(a,t) + 4*a = 0", {}),
        ("a + b = 1", {"log": ["b", "t"]}),
        (["b >= 1.2", "d(a,t) <= 0", "2 <= a <= 2.1"], {"physics_weight": [1, 0.5, 2]}),
        ('d(t*d(a,t), "s (m)") = sin(b)*a^2 / sqrt(b^2 + t)', {"derived": "t^2", "log": "t"}),
        ("abs(a)*tanh(b) - exp(-a) = log(1 + b^2) + cos(a) - 2^b + tan(a/9)", {}),
        (["d(a,t) = k*b", 'd(b,t) = a^2 at "s (m)" = 1.5'], {"constant": "k=2"}),
    ],
)
@pytest.mark.parametrize("optimizer", ["adam", "lm"])
def test_the_gradient_equals_finite_differences(physics, settings, optimizer):
    project = project_with(physics, optimizer=optimizer, dtype="float64", **settings)
    project.state.ramp = 1
    network = project.model.network
    gradient, numeric = np.zeros((2, len(network.parameters)))
    assert project.trainer.add_extra(network, gradient) > 0
    for place, value in enumerate(network.parameters.copy()):
        for sign in (1, -1):
            network.parameters[place] = value + sign * 1e-4
            numeric[place] += (
                sign * project.trainer.add_extra(network, np.zeros_like(gradient)) / 2e-4
            )
        network.parameters[place] = value
    assert_allclose(gradient, numeric, rtol=1e-3, atol=1e-4 * np.abs(numeric).max())


@pytest.mark.parametrize(
    "law",
    [
        'd(a,t) = 3*t^2*"s (m)"',
        'd(a,t,2) = 6*t*"s (m)"',
        'd(d(a,t),"s (m)") = 3*t^2',
        "d(b,t,3) = -cos(t)",
        "d(b,t,4) = b",
        "d(b*t,t) = sin(t) + t*cos(t)",
    ],
)
def test_derivatives_are_in_the_tables_units(law):
    terms = project_with(law).setup.terms
    region, points = terms.regions[0], terms.pools[0][::99]
    stencil, spacing = region.stencil, region.stencil.spacing
    t, s, _ = np.moveaxis(points[:, None] + stencil.shifts * spacing, -1, 0)
    powers = spacing ** np.sum(stencil.orders, axis=1)[:, None]
    derivatives = np.array([stencil.weights @ y.T / powers for y in (t**3 * s, np.sin(t))])
    look_up = terms.reader(region, points, derivatives, np.empty(0))
    assert_allclose(terms.laws[0].residual.evaluate(look_up)[-1], 0, atol=1e-4)


def test_the_equations_curvature_and_gradient_equal_finite_differences():
    physics = ["d(a,t,2) = k*b^2 - m*d(log(b),t)", "a = k at t=1"]
    setup = project_with(physics, constant={"k": 2, "m": 0.5}, log="b").setup
    objective = EquationObjective(setup.terms, setup.graph, "float64", None)
    theta = np.concatenate([setup.fresh_parameters(), [2, 0.5]])
    with np.errstate(all="ignore"):
        objective.place(theta, 3, np.random.default_rng(0))
    here = objective.linearised(theta)
    nudges = 1e-4 * np.eye(len(theta))
    changes = [objective._values(theta + n) - objective._values(theta - n) for n in nudges]
    jacobian = np.array(changes).T / 2e-4
    for found, expected in (
        (here.curvature, 6 * jacobian.T @ jacobian),
        (here.gradient, 6 * objective._values(theta) @ jacobian),
    ):
        assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_the_parser_keeps_constants_and_derivatives_as_nodes():
    assert parse_law("d(x,t,2) = 3", ["s", "t"], ["x"]).residual.nodes == (
        Value(2),
        Derivative(operand=0, column=1, order=2),
        Constant(3.0),
        Apply("-", (1, 2)),
    )


@pytest.mark.parametrize(("seconds", "metres", "rest"), [(1e-3, 1e5, 7e5)])
def test_the_spring_is_followed_beyond_the_data_in_any_units(seconds, metres, rest):
    t, beyond = np.linspace(0, 8 / 3, 200), np.linspace(8 / 3, 8, 99)
    table = pd.DataFrame({"t": t * seconds, "x": rest + metres * swing(t)})
    law = f"d(x,t,2) + {0.4 / seconds}*d(x,t) + {4 / seconds**2}*(x - {rest}) = 0"
    with_law, without = (
        np.std((model.outputs(beyond[:, None] * seconds)[:, 0] - rest) / metres - swing(beyond))
        for model in (
            ls.fit(table, target="x", physics=law, range={"t": (0, 8 * seconds)}),
            ls.fit(table, target="x"),
        )
    )
    assert with_law < 1e-5
    assert with_law < without / 10_000


def test_adam_follows_the_spring_and_finds_its_constant():
    t = np.linspace(0, 4, 60)
    table, law = pd.DataFrame({"t": t, "x": swing(t)}), SPRING.replace("4*x", "k*x")
    project = ls.train(table, target="x", physics=law, constant="k", optimizer="adam", epochs=1500)
    assert project.constants["k"] == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("optimizer", ["adam", "lm"])
def test_bounds_trends_and_relations_hold(optimizer):
    t, over = np.linspace(0, 2, 60), np.linspace(0, 5, 200)[:, None]
    table = pd.DataFrame({"t": t, "a": 1 - t / 2 + 0.1 * np.sin(9 * t), "b": t / 2})
    laws = ["a >= 0", "d(a,t) <= 0", "a + b = 1"]
    project = ls.train(table, target=["a", "b"], physics=laws, range="t=0:5", optimizer=optimizer)
    a, b = project.model.outputs(over).T
    assert a.min() > -0.01
    assert np.diff(a).max() < 1e-3
    assert np.abs(a + b - 1).max() < 0.03


def test_the_defaults_change_visibly_and_give_way(caplog):
    project = ls.train("oscillator", physics=SPRING, epochs=3)
    assert "float64" in caplog.text
    assert "16 sin, 16 tanh" in caplog.text
    assert len(project.state.history.terms[SPRING]) == 3
    slow = ls.open_project("oscillator", physics=SPRING, optimizer="adam", epochs=3).setup.training
    assert (slow.schedule, slow.schedule_length, slow.early_stop) == ("cosine", 3, "off")
    own = ls.open_project("oscillator", physics=SPRING, activation="silu", hidden=[7], lr=0.5).setup
    assert (str(own.graph), own.graph.layers[0].activation) == ("1-7-1", "silu")
    assert own.training.optimizer.lr == 0.5


def test_a_run_with_terms_repeats_across_a_save_in_mid_epoch(tmp_path):
    settings = {"physics": SPRING, "range": "t=0:8", "epochs": 6, "optimizer": "adam"}
    part = ls.open_project("oscillator", **settings)
    for _ in range(17):
        part.trainer.step()
    ls.save(part, tmp_path / "a.layerscope")
    whole, resumed = ls.train("oscillator", **settings), ls.train(tmp_path / "a.layerscope")
    assert_array_equal(resumed.state.parameters, whole.state.parameters)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ("a + b", "▸, at character 6: =, >= or <= is missing"),
        ("a + c = 1", r"▸c = 1.*“c” is not a number input or a target"),
        ("4a = 1", "4▸a"),
        ("a'' = -a", r"a▸''.*d\(x,t,2\)"),
        ("d(a,b) = 1", "▸b.*this is a target"),
        ("d(a) = 1", "a comma and an input"),
        ("d(a,kind) = 1", "▸kind"),
        ("d(a,t,9) = 1", "▸9.*order"),
        ("d(d(a,t,3),t,2) = 1", "fourth"),
        ("a = 1 at", "after “at” comes an input"),
        ("a = 1 at b=0", "▸b=0.*an input"),
        ("a = 1 at t", "= and a value"),
        ("a = 1 at t=a", "▸a.*must be a number"),
        ("a = 1 at t=1, t=2", "already fixed"),
        ("a(0) = 1", "x = 1 at t=0"),
        ("t = 1", "no target"),
        ("d(t,t) = 1", "no target"),
        ("a = b = 1", "a = b ▸="),
        ("__import__('os').system('x') = a", "▸__import__"),
    ],
)
def test_a_mistake_is_pointed_out_at_its_place(law, message):
    with pytest.raises(FormulaError, match=message):
        project_with(law)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"physics": "a - a = 1"}, "does not change"),
        ({"physics": "a = d(" + "sin(a*b*" * 45 + "t" + ")" * 45 + ",t,4)"}, "passes 3,000 steps"),
        ({"physics": "a = 1 at t=5", "range": "t=0:1"}, "outside the range"),
        ({"physics": "a = t", "constant": "k"}, "appears in no term"),
        ({"physics": "a = t", "constant": "t"}, "is a column"),
        ({"physics": "a = k", "constant": "k=x"}, "a name and a start"),
        ({"physics": "d(log(a),t) = 1"}, "Fit it as a log"),
        ({"physics": "a = 1", "range": ["t=0:1", "T=0:2"]}, "only one range"),
        ({"physics": "a = sqrt(-t)"}, "no finite value"),
        ({"physics": "a = 1", "range": "q=0:1"}, "number inputs are t, s"),
        ({"physics": "a = 1", "range": "t=2:1"}, "low to high"),
        ({"physics": "a = 1", "range": "t=0:1", "log": "t"}, "above 0"),
        ({"physics": None, "range": "t=0:1"}, "there are none"),
        ({"physics": "a = 1", "physics_weight": [1, 2]}, "one for each"),
    ],
)
def test_terms_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ls.LayerscopeError, match=message):
        project_with(**settings)


def test_a_solved_run_goes_on_and_takes_a_bound():
    project = ls.train("oscillator", physics=SPRING, epochs=3)
    further = ls.train(project, physics=[SPRING, "x <= 1"], epochs=3)
    assert (further.state.epoch, further.setup.training.early_stop) == (6, "off")
    assert np.isnan(further.state.history.terms["x <= 1"]).tolist() == [True] * 3 + [False] * 3
    assert not ls.train(further, physics="none", epochs=1).setup.physics
