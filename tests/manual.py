"""The code blocks of the README and the docs, for the tests that run them."""

import re

from benchmarks.serving import ROOT


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
