"""The limit on the threads of matrix products."""

from threadpoolctl import threadpool_info, threadpool_limits

from layerscope.training.threads import blas_threads


def counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_lasts_until_the_last_of_overlapping_users_leaves():
    with threadpool_limits(2, "blas"):
        before, first, second = counts(), blas_threads(0, 0), blas_threads(0, 0)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = counts()
        second.__exit__(None, None, None)
        assert (during, counts()) == ({1}, before)
