"""What the confinement refuses costs no marks unnoticed."""

import pytest
from support.classroom import Classroom, answer, graded, locked, needs_confinement

pytestmark = pytest.mark.slow


@needs_confinement
def test_a_refusal_that_the_answer_swallows_is_up_for_review(tmp_path, monkeypatch):
    (shared := tmp_path / "shared").mkdir()
    (shared / "a.csv").write_text("1")
    monkeypatch.setenv("COURSE_DATA", str(shared))
    refused = [
        f"glob.glob('{shared}/*.csv')",
        f"pandas.read_csv('{shared}/a.csv')",
        f"pathlib.Path('{shared}/a.csv').read_text()",
        f"open('{shared}/a.csv')",
        f"sqlite3.connect('{shared}/a.csv')",
        f"numpy.loadtxt('{shared}/a.csv')",
        "os.path.expandvars('$COURSE_DATA')",
        "os.path.exists('../../../data')",
        "(pathlib.Path.cwd().parent / 'data').exists()",
        f"os.open('{shared}/a.csv', os.O_RDONLY)",
        "os.open('../../../data/a.csv', os.O_RDONLY)",
        f"os.makedirs('{shared}/out')",
        "os.path.exists('.env')",
        "pandas.read_csv('.cache/a.csv')",
        "os.getenv('COURSE_DATA')",
        "subprocess.check_output(['ls'])",
        "open('a', 'w'), shutil.copy2('a', 'b')",
        "open('a', 'w'), pathlib.Path('a').touch()",
    ]
    harmless = [
        "os.getenv('COLAB_RELEASE_TAG'), pickle.dumps(os.listdir), os.path.exists('')",
        "(pathlib.Path.cwd() / 'absent').exists(), (pathlib.Path.home() / 'absent').exists(), os.makedirs('b/c')",
        "os.path.exists('./absent'), open('a', 'w'), shutil.copy('a', 'b'), glob.glob('**/*', recursive=True)",
        "importlib.import_module('sklearn.cluster').KMeans(2).fit([[0], [1], [2]])",
        "pandas.DataFrame([[1]]).plot().figure.savefig('a.png'), tempfile.TemporaryDirectory().cleanup()",
    ]
    imports = "import glob, importlib, numpy, os, pandas, pathlib, pickle, shutil, sqlite3, subprocess, tempfile"
    room = Classroom(tmp_path / "course", [locked("setup", imports), answer("a", "n = 1"), graded("t", "assert n")])
    for number, call in enumerate(refused + harmless):
        room.submit(f"student{number:02}", room.solved().change("a", f"n = 0\ntry: {call}\nexcept Exception: pass"))
    room.grade()
    statuses = dict(zip(refused + harmless, (result.status for result in room.results().values()), strict=True))
    assert statuses == dict.fromkeys(refused, "review") | dict.fromkeys(harmless, "graded")


@needs_confinement
@pytest.mark.parametrize(("model", "status"), [("n = 1", "graded"), ("", "review")])
def test_what_the_masters_own_cells_lack_matters_only_for_an_unproved_test(tmp_path, model, status):
    looks = "import os\nfound = os.path.exists('../../data')"
    room = Classroom(tmp_path, [locked("setup", looks), answer("a", model), graded("t", f"{looks}\nassert n")])
    room.submit("student01", room.solved().change("a", "n = found"))
    room.submit("student02", room.solved().change("a", "n = os.path.exists('../../data')"))
    room.grade()
    assert [result.status for result in room.results().values()] == [status, "review"]


@needs_confinement
def test_a_refusal_in_a_test_counts_unless_the_model_answer_passed_with_it(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    cells = [locked("setup", "import glob, joblib, os"), answer("a", "n, folder = 1, '.'")]
    cells += [graded("t", "os.system('ls')\nassert n"), graded("u", "open('a', 'w')\nassert glob.glob(folder + '/*')")]
    room = Classroom(tmp_path / "course", cells)
    in_tasks = "def write(k): return open(f'{k}.txt', 'w').write('x')\nfolder = '.'\n"
    in_tasks += "n = sum(joblib.Parallel(2)(joblib.delayed(write)(k) for k in range(2)))"
    answers = {"elsewhere": f"n, folder = 1, '{shared}'", "right": in_tasks, "wrong": "n, folder = 0, '.'"}
    for student, source in answers.items():
        room.submit(student, room.solved().change("a", source))
    room.grade()
    assert [(it.score, it.status) for it in room.results().values()] == [(1, "review"), (2, "graded"), (1, "graded")]
