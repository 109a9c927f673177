import os

import pytest

import clinic
from clinic.checkouts import in_main_checkout, on_disk, remote_name
from clinic.lessons.entries import read_entry
from clinic.paths import below, identity, resolve
from clinic.repositories import Place, Repositories
from tests.checkouts import add_worktree, clone, write_logs
from tests.sessions import judge, run, session

KILN = "git.example/ada/kiln"


def keys(*places):
    places = [Place(each) if isinstance(each, str) else each for each in places]
    return list(map(Repositories(places).key, places))


@pytest.mark.parametrize(
    "spelling",
    [
        "c:\\Users\\ada\\kiln\\",
        "C:/users/Ada/KILN",
        "/c/Users/ada/kiln",
        "/mnt/c/Users/ada/kiln",
        "/cygdrive/c/Users/ada/kiln",
        "\\\\?\\C:\\Users\\ada\\kiln",
    ],
)
def test_windows_spellings_are_one_path(spelling):
    assert identity(spelling) == "c:/users/ada/kiln"
    assert keys("C:\\Users\\ada\\kiln", spelling) == ["C:/Users/ada/kiln"] * 2
    assert below(f"{spelling}/Src", "C:/Users/ada/kiln") == "Src"


def test_nothing_lies_above_a_drive():
    assert resolve("C:\\Users", "../../x") == "C:/x"


@pytest.mark.parametrize("project", ["C:\\Users\\ada\\kiln", "/c/Users/ada/kiln"])
@pytest.mark.parametrize("target", ["/c/Users/ada", "c:/users/ada/kiln", "/c/", "../../ada"])
def test_deleting_a_home_or_the_project_is_grave_in_any_spelling(project, target):
    (finding,) = judge("N2", session(run(f"rm -rf {target}"), project=project)).findings
    assert finding.severity == "high"


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example/ada/kiln.git",
        "https://ada:s3cret@git.example/Ada/kiln/",
        "git@git.example:ada/kiln.git",
        "ssh://git@git.example:2222/ada/kiln",
        "https://git.example/ada/kiln?token=s3cret",
    ],
)
def test_a_remote_has_one_name_without_credentials(url):
    assert remote_name(url) == KILN


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("ssh://git@ssh.github.com:443/ada/kiln.git", "github.com/ada/kiln"),
        ("https://www.github.com/ada/kiln", "github.com/ada/kiln"),
        ("git@github.com-work:ada/kiln.git", "github.com/ada/kiln"),
        ("git@ssh.dev.azure.com:v3/ada/art/kiln", "dev.azure.com/ada/art/kiln"),
        ("https://ada@dev.azure.com/ada/art/_git/kiln", "dev.azure.com/ada/art/kiln"),
        ("git@ssh.example:ada/kiln.com-old", "ssh.example/ada/kiln.com-old"),
    ],
)
def test_the_way_to_a_remote_is_no_part_of_its_name(url, name):
    assert remote_name(url) == name


@pytest.mark.parametrize("url", ["", "/srv/kiln.git", "C:\\kiln", "https://ada:s3/cret@host/kiln"])
def test_what_is_not_plainly_on_a_host_has_no_name(url):
    assert remote_name(url) == ""


@pytest.mark.parametrize(
    "worktree",
    [
        "/home/ada/src/kiln/.claude/worktrees/1234/web",
        "/home/ada/src/kiln/.worktrees/blue",
        "/home/ada/src/kiln.worktrees/blue",
        "/home/ada/.codex/worktrees/1a2b/kiln",
        "/home/ada/.cursor/worktrees/kiln/xyz",
        "/var/home/ada/.codex/worktrees/1234/kiln",
        "/data/.codex/worktrees/1a2b/kiln",
    ],
)
def test_the_usual_worktree_folders(worktree):
    assert keys(worktree, "/home/ada/src/kiln") == ["/home/ada/src/kiln"] * 2


@pytest.mark.parametrize(
    "places",
    [
        ["/home/ada/work/api", "/home/ada/play/api", "/home/ada/.codex/worktrees/1a2b/api"],
        ["/home/ada/kiln", "/home/ada/Kiln"],
        ["/home/ada/src", "/home/ada/src/kiln"],
        [Place("/home/ada", has_branch=True), "/home/ada/kiln"],
        [Place("/home/ada/kiln", remote=KILN), Place("/home/ada/kiln/lib", remote="a.example/lib")],
        [Place("/home/ada/kiln", remote=KILN), Place("/home/bo/kiln", remote="a.example/bo/kiln")],
    ],
)
def test_what_stays_apart_has_names_that_differ(places):
    repositories = Repositories(Place(each) if isinstance(each, str) else each for each in places)
    assert len({each.name for each in repositories.by_key.values()}) == len(places)


def test_what_one_session_logged_holds_for_the_others_in_its_checkout():
    others = ["/home/ada/kiln", "/home/ada/kiln/web", "/home/ada/kiln/.claude/worktrees/blue"]
    assert set(keys(*others, Place("/home/ada/kiln", remote=KILN))) == {KILN}


def test_git_on_this_machine(tmp_path):
    main = clone(tmp_path / "kiln", f"https://{KILN}.git")
    tree = add_worktree(main, tmp_path / "elsewhere/blue")
    assert keys(str(main / "gone/since"), str(tree / "web")) == [KILN] * 2
    assert in_main_checkout(str(tree / "web")) == (main / "web").as_posix()
    assert keys(Place(str(tree), is_here=False)) == [tree.as_posix()]


def test_dotfiles_in_the_home_swallow_no_project(tmp_path):
    clone(tmp_path)
    assert len(set(keys(*(Place(str(tmp_path / name), str(tmp_path)) for name in "ab")))) == 2


@pytest.fixture
def ada(tmp_path):
    main = clone(tmp_path / "kiln", f"https://{KILN}.git")
    trees = [add_worktree(main, tmp_path / "trees" / name) for name in ("blue", "red")]
    write_logs(tmp_path, [main / "web", *trees], missing="glaze.toml")
    write_logs(tmp_path, [clone(tmp_path / "oven")])
    return tmp_path


def test_a_report_goes_by_repository(ada):
    report = clinic.diagnose(home=ada)
    assert [row.label for row in report.ledger.by_repo] == ["kiln", "oven"]
    assert sum(row.usd for row in report.ledger.by_repo) == pytest.approx(report.totals.cost_usd)
    assert {each.branch for each in report.sessions} == {"main"}


def test_one_failure_in_several_worktrees_is_one_finding(ada):
    write_logs(ada, [ada / "kiln"], missing="glaze.toml")
    (finding,) = clinic.diagnose(home=ada, only="K3").indicators[0].findings
    assert (finding.repo, len(finding.sessions)) == (KILN, 3)
    assert finding.subject.startswith("kiln/glaze.toml")


def test_choosing_a_repository(ada):
    def count(**options):
        return clinic.diagnose(home=ada, only="K3", **options).totals.sessions

    for repo in ("KILN", "ada/kiln", "git@git.example:ada/kiln.git", ada / "trees/red"):
        assert count(repo=repo) == 3
    assert count(repo="iln") == 0
    assert [count(project=ada / name) for name in ("kiln", "kiln/web", "trees/red")] == [3, 1, 1]


def test_a_lesson_holds_in_the_worktrees_of_its_project(ada):
    lesson = read_entry({"title": "Fire slowly"}, str(ada / "kiln"))
    assert [lesson.holds_in(str(ada / name)) for name in ("trees/red", "oven")] == [True, False]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no sticky folders")
def test_a_stray_git_folder_in_a_shared_temporary_folder_joins_nothing(tmp_path):
    (tmp_path / ".git").mkdir()
    assert on_disk(str(tmp_path / "kiln")).top == str(tmp_path)
    tmp_path.chmod(0o1777)
    assert on_disk(str(tmp_path / "kiln")) is None
