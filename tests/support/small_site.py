"""A small book with the course's configuration and widgets, and stand-ins for its chapters."""

import shutil
import subprocess
import sys
from pathlib import Path

from oobtools.sections import SECTIONS

COURSE = Path(__file__).parents[2]
CHAPTERS = ["01-trees", "02-inclusion", "03-regression", "09-importance"]
PAGES = ["book/intro", *(f"book/{name}" for name in CHAPTERS), "book/practice", "book/mock"]

# What is hardest to print: things wider than the page, things folded away, and links of each kind.
AWKWARD = f"""
```{{explorer}}
```

See {{ref}}`the limit <limit>`, {{download}}`a file <../_config.yml>` and [a site](https://example.org/page).

```python
total = {" + ".join(f"term_{k}" for k in range(30))} + end_of_code
```

$$
{" + ".join(f"x_{{{k}}}" for k in range(30))} = 987654
$$

|{"".join(f" column_{k} |" for k in range(14))}
|{"---|" * 14}
|{" 1 |" * 13} end_of_table |

```{{exercise}}
:label: ex-1
Add one and one.
```

```{{solution}} ex-1
:class: dropdown
The folded solution is two.
```
"""

# The second button has one family from a chapter that this book leaves out, and the third has no other.
FORMS = """
```{form} oob-mse omission-chance
```

- In a list:
  ```{form} weakest-link oob-mse
  ```

```{form} weakest-link
```
"""


def write_toc(root, pages):
    chapters = "".join(f"  - file: {page}\n" for page in pages[1:])
    toc = f"format: jb-book\nroot: {pages[0]}\nparts:\n- caption: Part I\n  numbered: true\n  chapters:\n"
    (root / "_toc.yml").write_text(toc + chapters)


def write(root):
    (root / "book").mkdir(parents=True, exist_ok=True)
    for name in ("_config.yml", "book/references.bib", "book/practice.md", "book/mock.md"):
        shutil.copy(COURSE / name, root / name)
    (root / "book/intro.md").write_text(f"# Welcome\n\nA page with no script of ours.\n{FORMS}")
    for name in CHAPTERS:
        text = f"# About {name[3:]}\n\n"
        for section in SECTIONS.values():
            if section.page == name:
                text += f"({section.label})=\n## {section.heading}\n\n{'Some words. ' * 120}\n\n"
        text += AWKWARD if name == "03-regression" else ""
        (root / f"book/{name}.md").write_text(f"{text}\n## Check yourself\n\n```{{practice}}\n```\n")
    write_toc(root, PAGES)


def build(root, *options):
    """Returns the folder of HTML."""
    program = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", program, "build", "-q", *options, root]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return root / "_build/html"
