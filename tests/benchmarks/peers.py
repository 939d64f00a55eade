"""Four standard regressors of scikit-learn. Each function returns predictions for `new`."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.neural_network import MLPRegressor

TUNING_ROWS = 500


def gaussian_process(x, t, new):
    """A length for each input, plus noise. The marginal likelihood picks among three kernels."""
    lengths = np.ones(x.shape[1])
    some = np.random.default_rng(0).permutation(len(x))[:TUNING_ROWS]
    tuned = [
        GaussianProcessRegressor(
            ConstantKernel() * shape + WhiteKernel(0.01, (1e-8, 10)), normalize_y=True
        ).fit(x[some], t[some])
        for shape in (Matern(lengths, nu=1.5), Matern(lengths, nu=2.5), RBF(lengths))
    ]
    best = max(tuned, key=lambda each: each.log_marginal_likelihood_value_)
    whole = GaussianProcessRegressor(best.kernel_, optimizer=None, normalize_y=True)
    return whole.fit(x, t).predict(new)


def plain(regressor):
    return lambda x, t, new: regressor.fit(x, t).predict(new)


PEERS = {
    "MLP": plain(MLPRegressor(max_iter=1000, random_state=0)),
    "boosting": plain(HistGradientBoostingRegressor(random_state=0)),
    "trees": plain(ExtraTreesRegressor(random_state=0)),
    "GP": gaussian_process,
}
