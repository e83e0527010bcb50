from threadpoolctl import threadpool_limits

from teachbox.util.blas import one_blas_thread


def threads():
    return {library.num_threads for library in one_blas_thread._libraries}


def test_the_programs_own_limit_returns_after_the_last_use():
    with threadpool_limits(2, "blas"):
        with one_blas_thread:
            with one_blas_thread:
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}
