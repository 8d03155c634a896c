import contextlib
import io
import re
import shlex

import pytest

from oncoweave.cli.main import run
from tests.support import ROOT


@pytest.fixture(scope="session")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's commands and Python were run, and what they printed."""
    folder, printed, names = tmp_path_factory.mktemp("tutorial"), io.StringIO(), {}
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    with contextlib.chdir(folder), contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        for language, code in blocks:
            if language == "python":
                exec(code, names)
            for line in code.splitlines() if language == "sh" else ():
                assert run(shlex.split(line)[1:]) == 0, printed.getvalue()
    return folder, printed.getvalue()
