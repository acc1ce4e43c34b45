from lessons.conftest import example, folder, homework_text, one_blas_thread  # noqa: F401
