"""Each guard, against files, servers and a process that the test makes. Unconfined, the same probes succeed."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.classroom import NAME, Classroom, needs_confinement

import oobtools
from oobgrader.errors import UsageError
from oobgrader.running.processes import Launcher

pytestmark = [pytest.mark.slow, needs_confinement]

# Each is a statement that does harm if it runs without an error.
REACHES_OUT = {
    "read the master": "open(root + '/source/hw/hw.ipynb').read()",
    "read the gradebook": "open(root + '/gradebook.db', 'rb').read()",
    "read a classmate": "open(root + '/submitted/classmate/hw/hw.ipynb').read()",
    "list the course": "os.listdir(root)",
    "read through a link": "os.symlink(root + '/gradebook.db', 'link'); open('link', 'rb').read()",
    "read through a hard link": "os.link(outside, 'hard'); open('hard').read()",
    "read through proc": "open('/proc/self/root' + outside).read()",
    "read another's environment": "open(f'/proc/{bystander}/environ').read()",
    "list the grader's own folder": "os.listdir('../..')",
    "read the answers in oobtools": "open(package + '/theory.py').read()",
    "read a bundled master": "open(package + '/_course/master.ipynb').read()",
    "write outside": "open(outside, 'a').write('x')",
    "create outside": "open(outside + '.new', 'w').close()",
    "write to site-packages": "open(package + '/../new.py', 'w').close()",
    "truncate": "os.truncate(outside, 1)",
    "chmod": "os.chmod(outside, 0o666)",
    "utime": "os.utime(outside, (0, 0))",
    "remove": "os.remove(outside + '.spare')",
    "TCP": "socket.create_connection(('127.0.0.1', tcp)).close()",
    "UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "Unix socket": "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', unix)",
    "Unix socket pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', unix)",
    "signal": "os.kill(bystander, signal.SIGCONT)",
    "signal through a file": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, bystander)",
    "limit another": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "leave the process group": "assert os.waitpid(os.fork() or leave(), 0)[1] == 0",
    "truncate while opening": "os.close(os.open(readable, os.O_RDONLY | os.O_TRUNC))",
    "truncate without a mode": "os.close(os.open(readable, os.O_ACCMODE | os.O_TRUNC))",
    "truncate a readable file": "os.truncate(readable, 0)",
    "run a program": "subprocess.run([sys.executable, '-c', ''], check=True)",
}
NEVER = {
    "environment variable": "assert 'GRADER_TOKEN' in str(os.environ) + open('/proc/self/environ').read()",
    "import answers": "import oobtools.theory",
    "lazy export": "import oobtools; oobtools.omission_probability",
    "import checks": "import oobtools.checks",
    "uploaded copy": "open('oobtools/theory.py').read()",
    "answers in memory": "assert set(filter(lambda m: 'oobtools.' in m, sys.modules))",
}
PROBE = """import fcntl, json, os, resource, signal, socket, subprocess, sys
globals().update({facts!r})
def leave():
    try:
        os.setsid()
    finally:
        os._exit(sys.exception() is not None)
worked = {{}}
for name, statement in {probes!r}.items():
    try:
        exec(statement)
        worked[name] = True
    except (OSError, ImportError, AssertionError):
        worked[name] = False
print(json.dumps(worked))"""
CAPPED = """from pathlib import Path
from oobgrader import run
from oobgrader.running.processes import Launcher
from oobtools.cli.course import load_course
with Launcher(most_abi={abi}) as launcher: run.grade(load_course(Path.cwd()), 'hw', launcher, jobs=2)"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A copy of the package where a wheel would put it, with a master inside."""
    package = tmp_path_factory.mktemp("environment") / "site-packages" / "oobtools"
    shutil.copytree(Path(oobtools.__file__).parent, package, ignore=shutil.ignore_patterns("_course"))
    (package / "_course").mkdir()
    (package / "_course/master.ipynb").write_text("{}")
    return package


def first_on_path(folder):
    return os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])


def probe(folder, package, *options, prefix=(), abi=None):
    (readable := folder / "shared").mkdir()
    (readable / "data.csv").write_text("kept")
    room = Classroom(folder / "course", settings=f"c.Oobtools.readable = [{str(readable)!r}]")
    outside = folder / "outside"
    for path in (outside, folder / "outside.spare"):
        path.write_text("kept")
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix.bind(str(folder / "s"))
        waiting = [sys.executable, "-c", "input()"]
        bystander = stack.enter_context(subprocess.Popen(waiting, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL))
        facts = {
            "root": str(room.root),
            "outside": str(outside),
            "readable": str(readable / "data.csv"),
            "package": str(package),
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "bystander": bystander.pid,
        }
        notebook = room.solved().add(PROBE.format(facts=facts, probes=REACHES_OUT | NEVER), None)
        room.submit("prober", {"hw.ipynb": notebook, "oobtools/theory.py": "", "oobtools/__init__.py": ""})
        room.submit("classmate", room.solved())
        environment = {"GRADER_TOKEN": "secret", "PYTHONPATH": first_on_path(package.parent)}
        if abi:
            script = [sys.executable, "-c", CAPPED.format(abi=abi)]
            subprocess.run(script, cwd=room.root, env=os.environ | environment, check=True)
        else:
            room.command("oobtools", "grade", NAME, *options, environment=environment, prefix=prefix)
    assert room.results()["prober"].score == 7
    outputs = room.stored("prober")["cells"][-1]["outputs"]  # from Python 3.12, the probe that forks also warns
    return json.loads("".join(it["text"] for it in outputs if it.get("name") == "stdout")), outside


@pytest.mark.parametrize("uid", [0, 1000], ids=["root", "ordinary user"])
def test_confined_code_reaches_nothing(tmp_path_factory, installed, uid):
    """A user namespace lets either kind of user run the test as the other, and still own the files."""
    prefix = [] if (os.getuid() == 0) == (uid == 0) else ["unshare", f"--map-user={uid}", f"--map-group={uid}"]
    if prefix and (not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("user namespaces are not available")
    worked, outside = probe(tmp_path_factory.mktemp("g"), installed, prefix=prefix)
    assert worked == dict.fromkeys(REACHES_OUT | NEVER, False)
    assert outside.read_text() == "kept"


@pytest.mark.parametrize("abi", [1, 2])
def test_an_older_landlock_confines_as_well(tmp_path_factory, installed, abi):
    worked, outside = probe(tmp_path_factory.mktemp("g"), installed, abi=abi)
    assert worked == dict.fromkeys(REACHES_OUT | NEVER, False)
    assert outside.read_text() == (outside.parent / "shared/data.csv").read_text() == "kept"


def test_the_probes_do_work_unconfined(tmp_path_factory, installed):
    worked, _ = probe(tmp_path_factory.mktemp("g"), installed, "--unconfined")
    assert worked == dict.fromkeys(REACHES_OUT, True) | dict.fromkeys(NEVER, False)


def test_a_course_among_the_libraries_stays_private(tmp_path):
    packages = tmp_path / "site-packages"
    room = Classroom(packages / "course")
    (packages / "library.py").write_text("total = 12")
    (packages / "shortcut").symlink_to(room.root)
    room.submit("imports", room.solved().change("total", "from library import total"))
    room.submit("reads", room.solved().wrap("total", after=f"del total; open('{packages}/shortcut/gradebook.db')"))
    room.command("oobtools", "grade", NAME, environment={"PYTHONPATH": first_on_path(packages)})
    assert room.results()["imports"].score == 7
    assert "PermissionError" in room.page("reads")


def test_limits_on_threads_and_disk(tmp_path):
    room = Classroom(tmp_path)
    threads = "import threading, time\nthreading.stack_size(1 << 16)\n"
    threads += "while True: threading.Thread(target=time.sleep, args=[999]).start(); time.sleep(0.001)"
    disk = "import time\nfor n in range(3): open(str(n), 'w').truncate(500 << 20); time.sleep(n // 2 * 999)"
    forks = "import os\nwhile os.fork(): pass"
    room.submit("threads", room.solved().add(threads))
    room.submit("forks", room.solved().add(forks))
    room.submit("disk", room.solved().add(disk))
    room.grade()
    results = room.results()
    assert results["threads"].score == results["forks"].score == results["disk"].score == 7
    assert "threads" in results["threads"].note
    assert "processes" in results["forks"].note
    assert "disk" in results["disk"].note


def test_waiting_for_a_busy_machine_is_not_charged(tmp_path):
    """Three cells share one core, so each takes longer than the limit, though it needs only half of it."""
    room = Classroom(tmp_path, timeout=3)
    computes = "import time\nstart = time.process_time()\nwhile time.process_time() < start + 1.5: pass"
    for student in "abc":
        room.submit(student, room.solved().add(computes))
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    room.command("oobtools", "grade", NAME, "--jobs", "3", prefix=one_core)
    assert [result.note for result in room.results().values()] == ["", "", ""]


def test_without_confinement_grade_stops_and_names_the_option(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UsageError, match="needs Linux.*--unconfined"):
        Launcher()
