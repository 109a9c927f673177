"""Against an S3 server and a Dask cluster that both run here, on loopback."""

import os
import shutil
import socket
import threading

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from clinic import ClinicError, diagnose
from clinic.cli import clinic
from clinic.pipeline import executors, workers
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
from tests.pipeline.team import NOW, comparable, first_locator, write_member

REASON = "needs the extras fleet and fleet-test"
distributed = pytest.importorskip("distributed", reason=REASON)
s3fs = pytest.importorskip("s3fs", reason=REASON)
moto_server = pytest.importorskip("moto.server", reason=REASON)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    write_member(folder / "ann", seed=1)
    write_member(folder / "bo", seed=2)
    return folder


@pytest.fixture(scope="module")
def s3(team, tmp_path_factory):
    """The team's homes under s3://logs/team."""
    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    with pytest.MonkeyPatch.context() as patch:
        for name in [n for n in os.environ if n.upper().startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("no_proxy", "127.0.0.1")
        server.start()
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        store = s3fs.S3FileSystem(endpoint_url=os.environ["AWS_ENDPOINT_URL"])
        store.mkdir("logs")
        store.put(str(team), "logs/team", recursive=True)
        yield store
        server.stop()


def local_cluster(size):
    return distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=size,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def client(s3):  # the workers inherit the store's address
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def homes(root):
    return Options(homes=(f"{root}/ann", f"{root}/bo"), now=NOW, cache=False, isolated=True)


def test_the_cost_is_broken_down_by_home(s3, team):
    report = build_report(homes("s3://logs/team"))
    assert {row.name: row.usd for row in report.ledger.by_home} == {
        f"s3://logs/team/{name}": pytest.approx(diagnose(home=team / name).totals.cost_usd)
        for name in ("ann", "bo")
    }


def test_a_prefix_or_one_object_can_be_a_path(s3, team):
    log = next(team.glob("ann/.codex/**/*.jsonl")).relative_to(team).as_posix()
    for path in ("ann", log):
        remote, local = (diagnose(f"{root}/{path}", now=NOW) for root in ("s3://logs/team", team))
        assert comparable(remote, "s3://logs/team") == comparable(local, team)


@pytest.mark.parametrize(("kind", "protocol"), [("zip", "zip"), ("gztar", "tar")])
def test_an_archive_in_the_store(s3, team, tmp_path, kind, protocol):
    archive = shutil.make_archive(str(tmp_path / "team"), kind, team)
    url = f"s3://logs/{os.path.basename(archive)}"
    s3.put(archive, url)
    remote = diagnose(home=f"{protocol}://ann::{url}", now=NOW)
    assert comparable(remote, url) == comparable(diagnose(home=team / "ann", now=NOW), team)
    assert "no rule" in CliRunner().invoke(clinic, ["show", first_locator(remote)]).output


def test_show_opens_a_locator_in_the_store(s3):
    locator = first_locator(diagnose(home="s3://logs/team/ann", harnesses=["dsh"]))
    assert locator.startswith("s3://logs/team/ann/.dsh/")
    assert "no rule" in CliRunner().invoke(clinic, ["show", locator]).output


def test_an_object_is_cached_until_it_changes(s3, team, monkeypatch):
    content = next(team.glob("ann/.claude/projects/*/*.jsonl")).read_bytes()
    s3.pipe("logs/live/.claude/projects/p/a.jsonl", content)
    first = diagnose(home="s3://logs/live", now=NOW)
    with monkeypatch.context() as patch:
        patch.delattr(workers, "analyse_source")
        assert diagnose(home="s3://logs/live", now=NOW) == first
    s3.pipe("logs/live/.claude/projects/p/a.jsonl", content.replace(b"orchard", b"orchids"))
    assert diagnose(home="s3://logs/live").sessions[0].project.endswith("orchids")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("s3://logs/team/an", "does not exist"),
        ("s3://no-such-bucket/ann", "does not exist"),
        ("s3://logs/none.zip", "does not exist|No such file"),
        ("s4://logs/team", "Protocol not known"),
    ],
)
def test_a_wrong_url_is_an_error(s3, url, message):
    with pytest.raises(ClinicError, match=message):
        diagnose(url)
    with pytest.raises(ClinicError, match=message):
        diagnose(home=url)


def test_a_cluster_reading_the_store_gives_the_local_report(client, team, monkeypatch):
    local = build_report(homes(team))
    monkeypatch.setattr(workers, "BATCH_BYTES", 0)
    monkeypatch.delattr(workers, "analyse_source")  # nothing may be read here
    fleet = build_report(replace(homes("s3://logs/team"), scheduler=client.scheduler.address))
    assert comparable(fleet, "s3://logs/team") == comparable(local, team)


def test_a_worker_that_is_killed_changes_nothing(client, team, tmp_path, monkeypatch):
    grave = tmp_path / "grave"

    def die_at_the_first_log():
        from clinic.pipeline import workers

        def die(*task):
            grave.touch()
            os._exit(1)

        workers.analyse_source = die

    client.run(die_at_the_first_log, workers=list(client.nthreads())[:1])
    monkeypatch.setattr(workers, "BATCH_BYTES", 0)
    fleet = build_report(replace(homes(team), scheduler=client.scheduler.address))
    assert grave.exists()
    assert fleet == build_report(homes(team))


def test_a_scheduler_that_is_not_there(team, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = CliRunner().invoke(clinic, ["report", str(team), "--scheduler", address])
    assert result.exit_code == 2
    assert f"scheduler at {address} cannot be reached" in result.stderr


def test_a_scheduler_without_workers(team, monkeypatch):
    monkeypatch.setattr(executors, "FIRST_WORKER_SECONDS", 0.2)
    with local_cluster(0) as cluster, pytest.raises(ClinicError, match="has no workers"):
        build_report(replace(homes(team), scheduler=cluster.scheduler_address))


def test_a_cluster_that_shuts_down_midway(team, monkeypatch):
    with local_cluster(0) as cluster:
        closing = threading.Timer(0.5, cluster.close)
        monkeypatch.setattr(distributed.Client, "wait_for_workers", lambda *_: closing.start())
        with pytest.raises(ClinicError, match="gave up"):
            build_report(replace(homes(team), scheduler=cluster.scheduler_address))
        closing.join()
