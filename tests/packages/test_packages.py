"""The packages in dist/, installed elsewhere and run where the checkout and its environments cannot be seen."""

import datetime
import shlex
import shutil
import subprocess

import pyarrow as pa
import pytest
from pyarrow import orc
from support.fake_s3 import FakeS3
from support.samples import ONE_ROW, assert_says
from support.writers import parquet_bytes

from tools.program import ROOT

SYSTEM_CERTIFICATES = "/etc/ssl"


def only(pattern):
    [path] = (ROOT / "dist").glob(pattern)
    return path


def unpack_tarball(folder):
    subprocess.run(["tar", "-xzf", only("dray-*.tar.gz"), "-C", folder], check=True)
    [unpacked] = folder.iterdir()
    return unpacked.rename(folder / "moved here")


def install_conda(folder):
    version = only("*/dray-*.conda").name.split("-")[1]
    installer = shutil.which("micromamba") or ROOT / ".env/micromamba"
    channels = ["--override-channels", "--channel", (ROOT / "dist").as_uri(), "--channel", "conda-forge"]
    subprocess.run([installer, "create", "-qy", *channels, "--prefix", folder / "env", f"dray={version}"], check=True)
    return folder / "env"


@pytest.fixture(scope="module", params=[unpack_tarball, install_conda], ids=["tarball", "conda"])
def prefix(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def dray(dray, prefix):
    """Run through a link, in a mount namespace. There, the folder `dray.certificates` is the system's."""
    folder = dray.home.parent
    dray.certificates, dray.program = folder / "ssl", folder / "hidden"
    (dray.certificates / "certs").mkdir(parents=True)
    (folder / "link").symlink_to(prefix / "bin/dray")
    mounts = f"mount -t tmpfs none {shlex.quote(str(ROOT))} && mount --bind {dray.certificates} {SYSTEM_CERTIFICATES}"
    inner = shlex.quote(f'{mounts} && exec {folder}/link "$@"')
    dray.program.write_text(f'#!/bin/sh\ncd /\nexec unshare --mount --map-root-user sh -c {inner} sh "$@"\n')
    dray.program.chmod(0o755)
    return dray


def test_it_loads_each_kind_of_format(dray, bucket, tmp_path):
    orc.write_table(pa.table({"id": [3], "at": [datetime.datetime(2024, 1, 31)]}), tmp_path / "c.orc")
    bucket.put("a.csv", ONE_ROW)
    bucket.put("b.parquet", parquet_bytes(pa.table({"id": [2]})))
    bucket.upload(tmp_path / "c.orc")
    dray.load(bucket.url(), time_zone="Europe/Berlin")
    assert dray.table("query", "SELECT id FROM d.t ORDER BY id") == [("1",), ("2",), ("3",)]


def test_it_trusts_the_certificates_of_the_system(dray, certificate, tls):
    with FakeS3(tls) as server:
        server.put("acme", "a.csv", ONE_ROW)
        assert_says(dray.load("s3://acme/*", code=1, endpoint_url=server.url), "is not trusted")
        shutil.copy(certificate, dray.certificates / "certs/ca-certificates.crt")
        assert dray.report("s3://acme/*", endpoint_url=server.url)["rows"] == 1


def test_it_serves_the_console(service):
    assert "console.js" in service.admin.get("/")
    assert "Transfers" in service.admin.get("/console.js")


def test_it_has_its_papers(prefix):
    for name in "man/man1/dray.1", "bash-completion/completions/dray", "zsh/site-functions/_dray", "dray/dray.service":
        assert "dray" in (prefix / "share" / name).read_text()
    assert "Apache License" in (prefix / "share/doc/dray/LICENSE").read_text()
    assert "Jason Miller" in (prefix / "share/doc/dray/THIRD-PARTY-NOTICES").read_text()
    assert bytes(ROOT) not in (prefix / "bin/dray").read_bytes()
