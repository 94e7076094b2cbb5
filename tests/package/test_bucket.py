"""Publishing to a bucket, with kills and races, on a local S3 server."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import dagster as dg
import pytest

from asset_checks import DescribedAssets
from data_package import package_definitions
from data_package.publisher import publish
from data_package.refusals import Held
from data_package.stores import bucket
from data_package.stores.base import Superseded
from data_package.stores.opening import resolve_location
from data_package.verifier import verify
from data_package.withdrawal import withdraw
from ridescore_core import CannotRun
from tests.faults import seeded_points
from tests.package.town import Town, column, files_of


@pytest.fixture
def machine(s3, tmp_path, monkeypatch):
    """Make a new machine that publishes to the bucket, with a score of its own."""
    monkeypatch.setenv("RIDESCORE_PREVIOUS", "")

    def make(score=90.0):
        town = Town(tmp_path / f"machine{len(list(tmp_path.iterdir()))}")
        town.packages, town.previous = s3.url, ""
        del town.manifest["map"], town.data["streets"], town.descriptions["scores"]["references"]
        town.set("scores", "ridescore_v1", [10.0, score, 50.0])
        return town

    return make


def listed(s3):
    return [each["version"] for each in json.loads(s3.files()["versions.json"])["versions"]]


def assert_no_half_version(s3):
    files = s3.files()
    for name in files:
        if name.endswith("/datapackage.json") and not name.startswith("."):
            verify(f"{s3.url}/{name}")
    for version in listed(s3):
        assert {f"{version}/datapackage.json", f"{version}.zip"} <= files.keys()


def test_empty_machines_continue_from_the_bucket(machine, s3, ridescore, tmp_path):
    assert machine().publish().path == f"{s3.url}/1.0.0"
    assert machine(80.0).publish().descriptor.previous == "1.0.0"
    before = {name: key.last_modified for name, key in s3.objects().items()}
    assert not machine(80.0).publish().written
    assert {name: key.last_modified for name, key in s3.objects().items()} == before
    assert listed(s3) == ["1.1.0", "1.0.0"]
    assert s3.objects()["1.1.0/index.html"].metadata["Content-Type"] == "text/html"
    for name in ("1.1.0", "1.1.0/", "1.1.0/datapackage.json", "1.1.0.zip", "latest.zip"):
        assert "town 1.1.0 is valid" in ridescore("verify", f"{s3.url}/{name}").output
    assert ridescore("verify", f"{s3.url}/1.2.0").exit_code == 2

    local = machine(80.0)
    local.packages, local.previous = tmp_path / "local", s3.url
    files = files_of(local.publish().path)
    assert files == {path: s3.files()[f"1.1.0/{path}"] for path in files}


def test_google_s_protocol_publishes_and_claims_too(machine, s3, monkeypatch):
    key = dict.fromkeys(("private_key", "private_key_id", "client_email"), "")
    account = {"gcs_base_url": s3.endpoint, "disable_oauth": True, **key}
    monkeypatch.setenv("GOOGLE_SERVICE_ACCOUNT_KEY", json.dumps(account))
    s3.url = s3.url.replace("s3://", "gs://")
    machine().publish()

    def overtake(method, key):
        if (method, key) == ("PUT", ".claims/2"):
            s3.intercept = lambda *_: None
            machine(70.0).publish()

    s3.intercept = overtake
    assert machine(80.0).publish().path == f"{s3.url}/1.2.0"
    assert_no_half_version(s3)


def test_a_folder_moves_to_a_bucket_and_keeps_its_numbers(machine, s3, package):
    town = machine()
    town.previous = package.parent
    assert town.publish().version == "2.0.0"
    assert listed(s3) == ["2.0.0", "1.0.0"]
    assert_no_half_version(s3)


def test_a_dagster_asset_publishes_to_the_bucket(machine, s3, tmp_path):
    town = machine()
    town.checked()
    (tmp_path / "package.yaml").write_text(json.dumps(town.manifest))

    @dg.asset
    def scores():
        return town.data["scores"]

    data = DescribedAssets([scores], town.folder)
    package = package_definitions(data, tmp_path / "package.yaml", into=s3.url)
    result = dg.materialize([scores, *package.assets])
    [made] = result.asset_materializations_for_node("data_package")
    assert verify(made.metadata["path"].value).descriptor.version == "1.0.0"
    assert listed(s3) == ["1.0.0"]


def test_a_package_loads_from_a_bucket(machine, load):
    assert "loaded town 1.0.0" in load(machine().publish().path)


def test_holds_and_drafts_stay_out_of_the_bucket_and_any_machine_accepts(machine, s3):
    def with_notes(count):
        town = machine()
        town.add_dataset("notes", {"n": range(count)}, column("n", "int64"))
        return town

    with_notes(1000).attempt()
    before, unfinished = s3.files(), with_notes(1000)
    unfinished.descriptions["notes"]["title"] = "TODO"
    assert verify(unfinished.attempt().path).descriptor.version == "draft"
    with pytest.raises(Held) as held:
        with_notes(100).attempt()
    verify(held.value.path)
    assert s3.files() == before
    held.value.path.parent.rename(held.value.path.parent.with_name("elsewhere"))
    assert with_notes(100).attempt(held.value.hold.id).version == "1.1.0"


def test_only_one_of_many_claims_succeeds(s3):
    start = threading.Barrier(8)

    def claim(number):
        store = bucket.BucketStore(s3.url)
        with suppress(Superseded), store.transaction():
            with store.commit() as staged:
                (staged / "winner").write_text(str(number))
                start.wait()
            return number

    with ThreadPoolExecutor(8) as pool:
        (winner,) = (each for each in pool.map(claim, range(8)) if each is not None)
    assert s3.files()["winner"] == str(winner).encode()


def test_racing_publishers_make_one_chain_of_versions(machine, s3):
    machine().publish()
    racers = [machine(80.0), machine(70.0), machine()]
    racers[2].descriptions["scores"]["title"] = "Marks"  # It would take another number, 1.0.1.
    start = threading.Barrier(3, timeout=120)

    def claim_together(method, key):
        if (method, key) == ("PUT", ".claims/2"):
            start.wait()

    s3.intercept = claim_together
    with ThreadPoolExecutor(3) as pool:
        published = list(pool.map(publish, [town.checked() for town in racers]))
    chain = [verify(f"{s3.url}/{version}").descriptor for version in listed(s3)]
    assert [each.previous for each in chain] == [*listed(s3)[1:], None]
    assert {(p.version, p.digest) for p in published} == {(d.version, d.digest) for d in chain[:3]}
    assert s3.files()["latest.zip"] == s3.files()[f"{listed(s3)[0]}.zip"]
    assert not [name for name in s3.files() if name.startswith(".pending")]


@pytest.mark.parametrize(
    "stop", [".claims/2", "1.1.0/data/scores.parquet", "1.1.0/datapackage.json", "versions.json"]
)
def test_a_publisher_that_stalls_blocks_nobody_and_does_no_harm_later(machine, s3, stop):
    machine().publish()
    stalled, resume = threading.Event(), threading.Event()

    def stall(method, key):
        if (method, key) == ("PUT", stop) and not stalled.is_set():
            stalled.set()
            resume.wait(120)

    s3.intercept = stall
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(publish, machine(80.0).checked())
        try:
            assert stalled.wait(120)
            assert_no_half_version(s3)
            assert publish(machine(70.0).checked()).written
        finally:
            resume.set()
        assert verify(slow.result().path).descriptor.digest == slow.result().digest
    assert listed(s3) == ["1.2.0", "1.1.0", "1.0.0"]
    assert s3.files()["latest.zip"] == s3.files()["1.2.0.zip"]


@pytest.mark.parametrize("point", seeded_points("bucket", range(1, 34)))
def test_a_killed_publisher_is_finished_or_forgotten_by_the_next(machine, s3, point, tmp_path):
    machine().publish()
    town, writes = machine(80.0), []
    town.checked()
    (tmp_path / "package.yaml").write_text(json.dumps(town.manifest))
    (data := tmp_path / "files").mkdir()
    (town.folder / "scores.parquet").rename(data / "scores.parquet")

    def kill(method, key):
        if method in ("PUT", "POST", "DELETE"):
            writes.append(key)
            if len(writes) == point:
                process.kill()

    s3.intercept = kill
    options = "--data", data, "--descriptions", town.folder, "--into", s3.url
    command = sys.executable, "-c", "from ridescore.cli import main; main()", "publish"
    with subprocess.Popen([*command, tmp_path / "package.yaml", *options]) as process:
        assert process.wait() == -9
    assert_no_half_version(s3)
    survivor = machine(70.0)
    survivor.day = survivor.day.today()
    assert survivor.publish().version == listed(s3)[0]
    assert len(listed(s3)) == 2 + (".claims/2" in writes[:point])
    assert_no_half_version(s3)
    assert not [name for name in s3.files() if name.startswith(".pending")]


def test_a_publisher_that_compared_with_a_withdrawn_version_starts_again(machine, s3):
    machine().publish()
    machine(80.0).publish()

    def withdraw_first(method, key):
        if (method, key) == ("PUT", ".claims/3"):
            s3.intercept = lambda *_: None
            withdraw("1.1.0", s3.url, "Private.")

    s3.intercept = withdraw_first
    published = machine(70.0).publish()
    assert (published.version, published.descriptor.previous) == ("1.2.0", "1.0.0")


def test_a_publisher_that_is_overtaken_after_its_commit_does_not_publish_again(machine, s3):
    machine().publish()

    def overtake(method, key):
        if (method, key) == ("PUT", "versions.json"):
            s3.intercept = lambda *_: None
            machine(70.0).publish()
            return 409
        return None

    s3.intercept = overtake
    assert publish(machine(80.0).checked()).version == "1.1.0"
    assert listed(s3) == ["1.2.0", "1.1.0", "1.0.0"]


def test_a_file_too_large_for_the_bucket_to_copy_is_uploaded_again(machine, s3, monkeypatch):
    monkeypatch.setattr(bucket, "MAX_COPY_BYTES", 1000)
    machine().publish()
    assert_no_half_version(s3)


@pytest.mark.parametrize("status", [403, 429, 503])
def test_an_unclear_answer_issues_nothing(machine, s3, status, monkeypatch):
    monkeypatch.setattr(bucket, "RETRIES", 0)
    machine().publish()
    before = s3.files()
    s3.intercept = lambda _, key: status * (key == "1.0.0/datapackage.json")
    with pytest.raises(CannotRun, match=str(status)):
        machine(80.0).publish()
    assert s3.files() == before


def test_a_missing_bucket_is_an_error(machine, s3):
    town = machine()
    town.packages = "s3://no-such-bucket/town"
    with pytest.raises(CannotRun, match="no-such-bucket"):
        town.publish()


@pytest.mark.parametrize("url", ["s3://b/x", "gs://b/x", "az://b"])
def test_a_buckets_url_is_not_taken_for_a_path(url):
    assert resolve_location(url) == url


@pytest.mark.parametrize("url", ["ftp://me:hunter2@h/x", "file:///x", "s3:/b", "s3://", "s4://b/x"])
def test_any_other_scheme_is_refused(url, ridescore, town, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("package.yaml").write_text(json.dumps(town.manifest))
    for words in (
        ("verify", url),
        ("withdraw", "1.0.0", "--into", url, "--reason", "x"),
        ("publish", "package.yaml", "--data", "town", "--into", url),
    ):
        result = ridescore(*words)
        assert (result.exit_code, "hunter2" in result.output) == (2, False)
        assert "is not a place for packages" in result.output
    town.previous = url
    with pytest.raises(CannotRun, match="is not a place for packages"):
        town.publish()
    assert not list(tmp_path.glob("*:"))
