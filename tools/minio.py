"""A throw-away MinIO server on loopback."""

import contextlib
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import boto3
import botocore.config
from boto3.s3.transfer import TransferConfig

ACCESS_KEY_ID = "dray-local"
SECRET_ACCESS_KEY = "dray-local-secret"
REGION = "us-east-1"

MULTIPART_SIZE = 2**28
START_SECONDS = 60
START_ATTEMPTS = 3


class Bucket:
    """A bucket, which is created unless it exists."""

    def __init__(self, server: "Server", name: str) -> None:
        self.name = name
        self.client = server.client
        with contextlib.suppress(self.client.exceptions.BucketAlreadyOwnedByYou):
            self.client.create_bucket(Bucket=name)

    def url(self, pattern: str = "*") -> str:
        return f"s3://{self.name}/{pattern}"

    def put(self, key: str, body: bytes | str) -> None:
        self.client.put_object(Bucket=self.name, Key=key, Body=body.encode() if isinstance(body, str) else body)

    def upload(self, path: Path) -> None:
        """Under the file's own name."""
        if path.stat().st_size < MULTIPART_SIZE:
            self.put(path.name, path.read_bytes())
        else:
            self.client.upload_file(str(path), self.name, path.name, Config=TransferConfig(multipart_chunksize=2**26))

    def delete(self, key: str) -> None:
        self.client.delete_object(Bucket=self.name, Key=key)

    def keys(self) -> list[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return sorted(entry["Key"] for page in pages for entry in page.get("Contents", []))


class Server:
    """A client's view of a running S3 server."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.client = self.client_of("s3")

    def client_of(self, service: str) -> Any:
        return boto3.client(
            service,
            endpoint_url=self.url,
            region_name=REGION,
            aws_access_key_id=ACCESS_KEY_ID,
            aws_secret_access_key=SECRET_ACCESS_KEY,
            config=botocore.config.Config(proxies={}, request_checksum_calculation="when_required"),
        )

    def environment(self) -> dict[str, str]:
        """The variables that point dray at this server, and at nothing else."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET_ACCESS_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _spawn(folder: Path, port: int) -> subprocess.Popen[bytes]:
    program = Path(sys.executable).with_name("minio")
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": ACCESS_KEY_ID,
        "MINIO_ROOT_PASSWORD": SECRET_ACCESS_KEY,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    with (folder / "minio.log").open("ab") as log:
        return subprocess.Popen(
            [program, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def _becomes_ready(process: subprocess.Popen[bytes], url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(f"{url}/minio/health/cluster", timeout=1):
            return True
        time.sleep(0.05)
    return False


@contextlib.contextmanager
def running(folder: Path) -> Iterator[Server]:
    """Runs MinIO, with its data and log in the folder, until the block ends."""
    folder.mkdir(parents=True, exist_ok=True)
    # At another port, dray would take it for another store.
    port_file = folder / "port"
    # Another process may take the port between the probe and MinIO's start.
    for attempt in range(START_ATTEMPTS):
        port = int(port_file.read_text()) if attempt == 0 and port_file.exists() else free_port()
        port_file.write_text(str(port))
        url = f"http://127.0.0.1:{port}"
        process = _spawn(folder, port)
        try:
            if _becomes_ready(process, url):
                yield Server(url)
                return
        finally:
            process.kill()
            process.wait()
    raise RuntimeError(f"MinIO did not start:\n{(folder / 'minio.log').read_text()}")
