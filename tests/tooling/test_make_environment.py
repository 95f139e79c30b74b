"""scripts/make-environment on machines with different tools. Stand-ins play the installers and the release page."""

import hashlib
import shutil
import subprocess

import pytest
from support.web import Reply, WebServer

from tools.program import ROOT

UTILITIES = ["cat", "chmod", "cmp", "cp", "cut", "dirname", "mkdir", "mv", "rm", "sha256sum", "touch", "uname"]

# Logs how it was called, and makes the folder that --prefix names.
INSTALLER = b"""#!/bin/sh
echo "${0##*/} $1" >>"$CALLS"
[ -z "$BROKEN" ] || exit 1
while [ "$1" != --prefix ]; do shift; done
mkdir "$2"
"""


class Releases(WebServer):
    def __init__(self):
        self.checksum = hashlib.sha256(INSTALLER).hexdigest()
        self.downloads = []
        super().__init__(self.serve_asset)

    def serve_asset(self, method, target, headers):
        self.downloads.append(target)
        if target.removesuffix(".sha256") not in ("/micromamba-linux-64", "/micromamba-linux-aarch64"):
            return Reply(404)
        return Reply(body=f"{self.checksum}\n".encode() if target.endswith(".sha256") else INSTALLER)


class Machine:
    """A PATH with basic utilities and no installer."""

    def __init__(self, folder, releases):
        self.releases = releases
        self.bin = folder / "bin"
        self.bin.mkdir()
        for name in [*UTILITIES, "curl" if shutil.which("curl") else "wget"]:
            (self.bin / name).symlink_to(shutil.which(name))
        self.file = folder / "environment.yml"
        self.file.write_text("dependencies: [one]\n")
        self.prefix = folder / "a checkout" / ".env" / "build"
        self.ready = self.prefix.with_suffix(".ready")
        self.log = folder / "calls"
        self.log.touch()
        self.env = {"PATH": str(self.bin), "CALLS": str(self.log), "MICROMAMBA_RELEASES": releases.url}

    def install(self, name):
        (self.bin / name).write_bytes(INSTALLER)
        (self.bin / name).chmod(0o755)

    def make_environment(self, succeeds=True):
        command = [ROOT / "scripts/make-environment", self.file, self.prefix]
        result = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert (result.returncode == 0) == succeeds, result.stderr
        assert self.ready.exists() == succeeds
        return result

    def calls(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    with Releases() as releases:
        yield Machine(tmp_path, releases)


def test_micromamba_is_downloaded_when_there_is_no_installer(machine):
    machine.make_environment()
    assert machine.calls() == ["micromamba create"]
    assert machine.prefix.is_dir()


def test_a_download_with_the_wrong_checksum_is_never_run(machine):
    machine.releases.checksum = "0" * 64
    assert "does not match its published checksum" in machine.make_environment(succeeds=False).stderr
    assert machine.calls() == []
    assert not machine.prefix.with_name("micromamba").exists()


def test_a_failed_download_says_what_to_do(machine):
    machine.env["MICROMAMBA_RELEASES"] += "/moved"
    assert "Install micromamba, mamba or conda" in machine.make_environment(succeeds=False).stderr


@pytest.mark.parametrize(
    ("installed", "call"),
    [
        (["micromamba", "mamba", "conda"], "micromamba create"),
        (["mamba", "conda"], "mamba env"),
        (["conda"], "conda env"),
    ],
)
def test_an_installer_that_is_there_is_used(machine, installed, call):
    for name in installed:
        machine.install(name)
    machine.make_environment()
    assert machine.calls() == [call]
    assert machine.releases.downloads == []


def test_a_second_call_redoes_nothing(machine):
    machine.make_environment()
    machine.file.touch()
    assert machine.make_environment().stdout == ""
    assert len(machine.calls()) == 1


def test_a_changed_file_makes_the_environment_anew_without_another_download(machine):
    machine.make_environment()
    machine.releases.downloads.clear()
    machine.file.write_text("dependencies: [one, two]\n")
    machine.make_environment()
    assert len(machine.calls()) == 2
    assert machine.releases.downloads == []


def test_a_failed_installation_is_tried_again(machine):
    machine.env["BROKEN"] = "yes"
    machine.make_environment(succeeds=False)
    del machine.env["BROKEN"]
    machine.make_environment()
    assert len(machine.calls()) == 2
