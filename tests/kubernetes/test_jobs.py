"""Large runs as Indexed Jobs. The service has the account and the pod template that the Helm chart installs."""

import json
import signal
import time
import uuid
from types import SimpleNamespace

import control_plane
import pytest
from kubelet import Kubelet
from support.gate import Gate
from support.replicas import place_dataset
from support.samples import loaded_numbers, numbers
from support.service import eventually

from tools import minio, postgres
from tools.program import ROOT

CHART = ROOT / "packaging/helm/dray"
SOURCE, FILES = "s3://acme/in/*", 12
DECLARED = {"schema": "n:INT64"}


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, certificate):
    with control_plane.running(tmp_path_factory.mktemp("cluster"), certificate) as cluster:
        yield cluster


def install(cluster, folder):
    """Into a new namespace for restricted pods. Returns its name, and the flags that stand for its mounts."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
    cluster.helm("install", "dray", CHART, f"--namespace={name}", "--set=image=dray:test")
    path = f"/api/v1/namespaces/{name}"
    token = cluster.call("POST", f"{path}/serviceaccounts/dray/token", {"spec": {}})["status"]["token"]
    files = {"token": token, "namespace": name, "ca.crt": cluster.certificate.read_text()}
    for file, text in (files | cluster.call("GET", f"{path}/configmaps/dray")["data"]).items():
        (folder / file).write_text(text)
    return name, {"kubernetes_url": cluster.url, "kubernetes_account": folder, "pod_template": folder / "pod.json"}


@pytest.fixture
def site(dray, s3, cluster, replicas, new_database, tmp_path_factory):
    """A service for which the bucket is large enough for three shards. Its dataset is in PostgreSQL."""
    for n in range(FILES):
        s3.put("acme", f"in/{n:02}.csv", numbers(n))
    folder = tmp_path_factory.mktemp("pod")
    namespace, flags = install(cluster, folder)
    flags |= {"executor": "kubernetes", "shard_size": 10, "max_shards": 3}
    service, dray.destination = replicas.add(**flags), new_database()
    place_dataset(service, dray.destination)

    def find(kind):
        group = "apis/batch" if kind == "jobs" else "api"
        items = cluster.call("GET", f"/{group}/v1/namespaces/{namespace}/{kind}")["items"]
        return [item for item in items if not item["metadata"]["name"].startswith("sh.helm")]

    with Kubelet(cluster, namespace, folder) as kubelet:
        yield SimpleNamespace(service=service, flags=flags, kubelet=kubelet, find=find, namespace=namespace)


@pytest.fixture
def hold(s3):
    """Keeps the shard that has the first object waiting."""
    gate = Gate(s3, "in/00.csv")
    yield gate
    gate.open()


def await_last_shard(site, hold):
    hold.await_arrivals()
    eventually(lambda: [process.poll() for _, process in site.kubelet.started].count(0) == 2)
    return next(shard for shard in site.kubelet.started if shard[1].poll() is None)


def make_table(dray, s3):
    """So that no shard has to make it while the others wait."""
    s3.put("acme", "first.csv", numbers(-1))
    dray.load("s3://acme/first.csv", **DECLARED)


def test_a_killed_shard_is_retried_and_each_row_arrives_once(dray, s3, site, hold):
    make_table(dray, s3)
    transfer = site.service.transfer(SOURCE, params=DECLARED)
    transfer.start()
    index, process = await_last_shard(site, hold)
    shown = json.dumps([site.find("jobs"), site.find("pods")])
    assert [secret for secret in (minio.SECRET_ACCESS_KEY, postgres.PASSWORD) if secret in shown] == []
    assert len(site.find("secrets")) == 1
    process.kill()
    hold.open()
    [run] = transfer.settle()
    assert (run["state"], run["counters"]["files"], run["counters"]["rows"]) == ("SUCCEEDED", FILES, FILES)
    assert sorted(index for index, _ in site.kubelet.started) == sorted([0, 1, 2, index])
    assert loaded_numbers(dray) == list(range(-1, FILES))
    assert dray.query("SELECT count(DISTINCT shard_index) FROM _dray.commits WHERE shard_count = 3") == [("3",)]
    assert f"Shard {index} ended with the status 137 (Error)." in transfer.log(run)
    eventually(lambda: not site.find("jobs") + site.find("pods") + site.find("secrets"))


def test_the_run_has_the_failures_and_warnings_of_its_shards(dray, s3, site):
    s3.put("acme", "in/dropped.csv", numbers(12, "x"))
    s3.put("acme", "in/corrupt.csv.gz", b"\x1f\x8b\x08 nonsense")
    transfer = site.service.transfer(SOURCE, params={**DECLARED, "max_bad_records": 3})
    run = transfer.run("FAILED")
    assert "corrupt.csv.gz" in run["errorStatus"]["message"]
    assert [run["counters"][name] for name in ("rows", "bad_records", "set_aside")] == [FILES + 1, 1, 1]
    assert any(line.startswith("Shard") and "dropped.csv" in line for line in transfer.log(run))
    assert loaded_numbers(dray) == list(range(FILES + 1))
    assert len(site.kubelet.started) == 3


def test_the_run_counts_the_sources_that_its_shards_deleted(dray, s3, site):
    s3.put("acme", "in/kept.csv", numbers(-1))
    dray.load("s3://acme/in/kept.csv", **DECLARED)
    counters = site.service.transfer(SOURCE, params={**DECLARED, "delete_source_files": True}).run()["counters"]
    assert [counters[name] for name in ("files", "deleted_sources", "already_loaded")] == [FILES, FILES, 1]
    assert len(site.kubelet.started) == 3


def test_cancelling_ends_the_pods(dray, s3, site, hold):
    make_table(dray, s3)
    transfer = site.service.transfer(SOURCE, params=DECLARED)
    [run] = transfer.start()
    _, process = await_last_shard(site, hold)
    site.service.dray.run("cancel", run["name"])
    [run] = transfer.settle()
    eventually(lambda: process.poll() is not None and not site.find("jobs") + site.find("secrets"))
    assert (run["state"], run["counters"]["rows"]) == ("CANCELLED", dray.count() - 1)
    assert 0 not in loaded_numbers(dray)


def test_another_replica_follows_the_job_of_one_that_died(dray, s3, site, hold, replicas):
    make_table(dray, s3)
    transfer = site.service.transfer(SOURCE, params=DECLARED)
    [run] = transfer.start()
    await_last_shard(site, hold)
    site.service.stop(signal.SIGKILL)
    transfer.api = replicas.add(**site.flags).admin
    eventually(lambda: any(line.startswith("Resuming") for line in transfer.log(run)))
    hold.open()
    [run] = transfer.settle()
    assert (run["state"], run["counters"]["rows"], len(site.kubelet.started)) == ("SUCCEEDED", FILES, 3)
    assert loaded_numbers(dray) == list(range(-1, FILES))


def test_a_job_goes_with_a_run_that_ended_while_nobody_followed_it(dray, s3, site, hold, replicas):
    make_table(dray, s3)
    [run] = site.service.transfer(SOURCE, params=DECLARED).start()
    _, process = await_last_shard(site, hold)
    site.service.stop(signal.SIGKILL)
    site.service.dray.run("cancel", run["name"])
    replicas.add(**site.flags)
    eventually(lambda: process.poll() is not None and not site.find("jobs"))


def test_a_shard_at_work_on_a_long_object_has_not_stalled(dray, s3, site, hold):
    make_table(dray, s3)
    transfer = site.service.restart(stall_seconds=4).transfer(SOURCE, params=DECLARED)
    transfer.start()
    await_last_shard(site, hold)
    time.sleep(11)
    assert [(run["state"], run["retries"]) for run in transfer.runs()] == [("RUNNING", 0)]


def test_small_runs_and_those_that_cannot_be_split_stay_in_the_service(dray, site):
    site.service.transfer("s3://acme/in/00*", "small").run()
    site.service.transfer(SOURCE, params={"write_disposition": "WRITE_TRUNCATE"}).run()
    assert (dray.count("d.small"), dray.count(), site.kubelet.started) == (1, FILES, [])


def test_a_missing_permission_is_named(cluster, site):
    cluster.call("DELETE", f"/apis/rbac.authorization.k8s.io/v1/namespaces/{site.namespace}/rolebindings/dray")
    assert (
        "must create, get, list and delete jobs"
        in site.service.transfer(SOURCE).run("FAILED")["errorStatus"]["message"]
    )


def test_the_chart_is_sound(dray, cluster, tmp_path):
    cluster.helm("lint", "--strict", CHART, "--set=image=dray:test")
    assert "Give image" in cluster.helm("template", CHART, check=False).stderr
    assert "one writer" in cluster.helm("template", CHART, "--set=image=i,homeClaim=c", check=False).stderr
    namespace, _ = install(cluster, tmp_path)
    (tmp_path / "values.json").write_text(
        json.dumps({"settings": {"shard_size": 10**10, "allow_url": ["a://b", "c://d"]}})
    )
    cluster.helm(
        "upgrade", "dray", CHART, f"--namespace={namespace}", "--set=image=i", f"--values={tmp_path}/values.json"
    )
    settings = cluster.call("GET", f"/api/v1/namespaces/{namespace}/configmaps/dray")["data"]["dray.conf"]
    assert "allow_url = a://b,c://d\nshard_size = 10000000000\n" in settings
    (tmp_path / "dray.conf").write_text(settings)
    dray.run("help", f"--config={tmp_path}/dray.conf")
    template = cluster.call("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/dray")["spec"]["template"]
    pod = {"metadata": {"name": "service"}, "spec": template["spec"]}
    assert cluster.call("POST", f"/api/v1/namespaces/{namespace}/pods?dryRun=All", pod)
