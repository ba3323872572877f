import re
from pathlib import Path

import pytest

from autograder.checks import Wrong

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["checks.md", "checks-code.md", "checks-tabular.md", "pytorch.md"])
def test_each_example_passes_or_fails_with_the_message_shown(page):
    if page == "pytorch.md":
        pytest.importorskip("torch")
    pattern = r"```python\n(.*?)```\n(?:\n```text\n(.*?)\n```)?"
    examples = re.findall(pattern, (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) > 5
    namespace = {}
    for code, message in examples:
        if not message:
            exec(code, namespace)
            continue
        with pytest.raises(Wrong) as failure:
            exec(code, namespace)
        assert str(failure.value) == message
