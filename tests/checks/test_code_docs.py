import re
from pathlib import Path

import pytest

from autograder.checks import Wrong

PAGE = Path(__file__).parents[2] / "docs" / "checks-code.md"


def test_each_example_passes_or_fails_with_the_message_shown():
    pattern = r"```python\n(.*?)```\n(?:\n```text\n(.*?)\n```)?"
    examples = re.findall(pattern, PAGE.read_text(), re.DOTALL)
    assert len(examples) > 5
    namespace = {}
    for code, message in examples:
        if not message:
            exec(code, namespace)
            continue
        with pytest.raises(Wrong) as failure:
            exec(code, namespace)
        assert str(failure.value) == message
