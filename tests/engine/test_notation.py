"""Laws and constants are read and written as papers print them."""

import numpy as np
import pytest

from layerscope.formulas.parsing import FormulaError, parse, parse_law
from layerscope.physics.estimates import Constant


def test_square_brackets_group_like_round_ones():
    formula = parse("2*[1 - exp[-(x + 1)]]", ["x"])
    assert formula(np.array([[0.5]])).item() == pytest.approx(2 * (1 - np.exp(-1.5)))
    assert parse_law("d[y,x,2] = 0", ["x"], ["y"]).order == 2
    with pytest.raises(FormulaError, match="closing bracket"):
        parse("exp[x)", ["x"])


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (238.942, 2.707, "238.9 ± 2.7"),
        (5.50156e-4, 7.2669e-6, "(5.502 ± 0.073)e-4"),
        (-48213.0, 312.0, "(-4.821 ± 0.031)e4"),
        (2.0, 3.1e-9, "2.0000000000 ± 3.1e-09"),
    ],
)
def test_a_constant_and_its_error_share_a_power_of_ten(value, error, text):
    assert str(Constant(value, error)) == text
