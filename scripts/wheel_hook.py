"""A Hatch build hook: bundle the course in the wheel.

A plain force-include would also copy the masters into an editable install, where they would go stale.
"""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from oobtools.template import BUNDLE, course_files

        for name, path in course_files(Path(self.root)).items():
            build_data["force_include"][str(path)] = f"oobtools/{BUNDLE}/{name}"
