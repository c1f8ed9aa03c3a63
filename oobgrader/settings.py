"""Read a course's `_config.yml` or `_toc.yml`, which an instructor edits by hand."""

from pathlib import Path
from typing import Any

import yaml

from oobgrader.errors import UsageError


def read_yaml(file: Path) -> Any:
    try:
        return yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise UsageError(
            f"{file.name} can't be read. Check its indents, and put quotes round text that has a colon.\n{error}"
        ) from None
