"""etcd, the API server and the controllers of Jobs and garbage, on loopback. There is no scheduler and no node."""

import contextlib
import http.client
import json
import ssl
import subprocess
import sys
from pathlib import Path

from support.service import eventually

from tools.minio import free_port
from tools.program import ROOT

PROGRAMS = ROOT / ".env/kubernetes/bin"
TOKEN = "local-administrator"


class Cluster:
    def __init__(self, folder, certificate):
        self.folder, self.certificate, self.port = folder, certificate, free_port()
        self.url, self.kubeconfig = f"https://127.0.0.1:{self.port}", folder / "kubeconfig"
        self.tls = ssl.create_default_context(cafile=certificate)
        self.kubeconfig.touch(0o600)
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "c", "cluster": {"server": self.url, "certificate-authority": str(certificate)}}],
            "users": [{"name": "u", "user": {"token": TOKEN}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
        self.kubeconfig.write_text(json.dumps(config))

    def send(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)) as connection:
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
            connection.request(method, path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def call(self, method, path, body=None):
        """Returns None for what does not exist."""
        status, reply = self.send(method, path, body)
        assert status < 300 or status == 404, reply
        return None if status == 404 else json.loads(reply)

    def is_ready(self):
        with contextlib.suppress(OSError):
            return self.send("GET", "/readyz")[0] == 200

    def helm(self, *arguments, check=True):
        environment = {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder)}
        result = subprocess.run([PROGRAMS / "helm", *arguments], env=environment, capture_output=True, text=True)
        assert (result.returncode == 0) == check, result.stderr
        return result


@contextlib.contextmanager
def _process(folder, name, **flags):
    command = [PROGRAMS / name, *(f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items())]
    with (
        (folder / f"{name}.log").open("wb") as log,
        subprocess.Popen(command, env={}, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _etcd(folder, url):
    peer = f"http://127.0.0.1:{free_port()}"
    peers = {"listen_peer_urls": peer, "initial_advertise_peer_urls": peer, "initial_cluster": f"default={peer}"}
    return _process(
        folder,
        "etcd",
        data_dir=folder / "etcd",
        listen_client_urls=url,
        advertise_client_urls=url,
        unsafe_no_fsync="true",
        **peers,
    )


def _api_server(cluster, etcd_url):
    folder, key = cluster.folder, cluster.folder / "accounts.key"
    subprocess.run([Path(sys.executable).with_name("openssl"), "genrsa", "-out", key], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    return _process(
        folder,
        "kube-apiserver",
        etcd_servers=etcd_url,
        bind_address="127.0.0.1",
        advertise_address="127.0.0.1",
        endpoint_reconciler_type="none",
        secure_port=cluster.port,
        tls_cert_file=cluster.certificate,
        tls_private_key_file=cluster.certificate.with_suffix(".key"),
        token_auth_file=folder / "tokens.csv",
        authorization_mode="RBAC",
        service_account_issuer=cluster.url,
        service_account_key_file=key,
        service_account_signing_key_file=key,
        service_cluster_ip_range="10.0.0.0/24",
    )


@contextlib.contextmanager
def running(folder, certificate):
    cluster, etcd_url = Cluster(folder, certificate), f"http://127.0.0.1:{free_port()}"
    with _etcd(folder, etcd_url), _api_server(cluster, etcd_url) as server:
        eventually(lambda: server.poll() is not None or cluster.is_ready())
        assert server.poll() is None, (folder / "kube-apiserver.log").read_text()
        flags = {"kubeconfig": cluster.kubeconfig, "secure_port": 0, "leader_elect": "false"}
        with _process(folder, "kube-controller-manager", controllers="job,garbagecollector", **flags):
            yield cluster
