"""Write JupyterLite into a built site, with a page for each assignment that can run in it."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections import Counter
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from oobgrader.errors import UsageError
from oobgrader.files import contents, save
from oobtools.sections import SECTIONS
from oobtools.site.lite import distribution, runtime
from oobtools.site.lite.offer import Offer
from oobtools.site.markup import TEMPLATES

HERE = Path(__file__).parent
KERNEL = "@jupyterlite/pyodide-kernel-extension"


def write(html: Path, offers: list[Offer], title: str) -> None:
    lite = html / "lite"
    _build_jupyterlite(offers, lite)
    archive, *wheels = runtime.fetch()
    kernel_wheels = sorted((lite / "extensions" / KERNEL / "static/pypi").glob("*.whl"))
    wheels += [wheel for wheel in kernel_wheels if not wheel.name.startswith("widgetsnbextension")]
    pyodide = distribution.write(archive, wheels, lite)
    shutil.copy(HERE / "python.js", pyodide)
    shutil.copytree(HERE / "static", lite / "oobtools")
    sections = {it.title: f"../../../{it.url}" for it in SECTIONS.values() if (html / f"book/{it.page}.html").is_file()}
    for offer in offers:
        _write_page(lite, pyodide, offer, title, sections)


def _build_jupyterlite(offers: list[Offer], lite: Path) -> None:
    kernel_files = metadata.files("jupyterlite-pyodide-kernel") or []
    (kernel,) = (file.locate() for file in kernel_files if file.match(f"{KERNEL}/package.json"))
    settings = {
        "apps": ["notebooks"],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "output_dir": str(lite),
        # Left to itself, it would publish every JupyterLab extension that is installed here.
        "ignore_sys_prefix": True,
        "federated_extensions": [str(Path(str(kernel)).parent.resolve())],
    }
    with TemporaryDirectory() as folder:
        source = Path(folder)
        save(source / "jupyter_lite_config.json", json.dumps({"LiteBuildConfig": settings}).encode())
        shutil.copy(HERE / "jupyter-lite.json", source)
        for offer in offers:
            for name, path in contents(offer.folder).items():
                content = _with_cell_ids(path) if name in offer.notebooks else path.read_bytes()
                save(source / "files" / offer.name / name, content)
        command = [sys.executable, "-m", "jupyterlite_core", "build"]
        done = subprocess.run(command, cwd=source, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise UsageError(f"JupyterLite was not built. It said:\n{done.stderr.strip()}")


def _with_cell_ids(path: Path) -> bytes:
    """Work is carried into a new release cell by cell. A notebook in an older format has no ids to go by."""
    notebook = json.loads(path.read_bytes())
    seen: Counter[str] = Counter()
    for cell in notebook["cells"]:
        digest = hashlib.sha256("".join(cell["source"]).encode()).hexdigest()[:16]
        seen[digest] += 1
        cell.setdefault("id", f"{digest}-{seen[digest]}")
    notebook["nbformat_minor"] = max(notebook["nbformat_minor"], 5)
    return json.dumps(notebook).encode()


def _write_page(lite: Path, pyodide: Path, offer: Offer, title: str, sections: dict[str, str]) -> None:
    kernel = {
        "pyodideUrl": f"./../../{pyodide.name}/python.js",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            # The kernel installs these unless they are listed. python.js leaves jedi out.
            "packages": ["micropip", "piplite", "ipykernel", "comm", "pyodide-kernel", "ipython", "jedi"],
            "assignmentPackages": offer.packages,
            "handoutURL": f"../handouts/{quote(offer.name)}.zip",
        },
    }
    settings = {
        "fullStaticUrl": "../../build",
        "settingsUrl": "../../build/schemas",
        "litePluginSettings": {f"{KERNEL}:kernel": kernel},
    }
    python = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]["python"]
    page = TEMPLATES.get_template("lite.html").render(
        title=title,
        offer=offer,
        version=metadata.version("jupyterlite-core"),
        assignment={"name": offer.name, "notebooks": offer.notebooks, "sections": sections, "python": python},
    )
    folder = lite / "notebooks" / offer.name
    save(folder / "index.html", page.encode())
    save(folder / "jupyter-lite.json", json.dumps({"jupyter-config-data": settings}).encode())
    shutil.copy(lite / "notebooks/jupyter-lite.ipynb", folder)  # JupyterLite asks every folder for one.
