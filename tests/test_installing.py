"""The configuration file, the man page, completion, and the files in packaging/ that need no package to be tested."""

import re
import subprocess

import pytest
from support.samples import assert_says

from tools.program import ROOT


def test_the_file_gives_what_flags_do_not(dray, serve, tmp_path):
    (tmp_path / "dray.conf").write_text(
        "# Two of them.\r\n\nallow_url = http://127.0.0.1:1\n  allow_url=http://127.0.0.1:2/#\nlisten = nonsense\n"
    )
    dray.env["DRAY_CONFIG"] = str(tmp_path / "dray.conf")
    service = serve()
    for port in 1, 2:
        assert service.transfer("s3://acme/*", params={"endpoint_url": f"http://127.0.0.1:{port}"}).get()


def test_the_file_may_name_the_home(dray, tmp_path):
    dray.configure(home=tmp_path / "state")
    dray.run("token", "create", "ana")
    assert not (tmp_path / "state").exists()
    del dray.env["DRAY_HOME"]
    dray.run("token", "create", "ana")
    assert (tmp_path / "state/service.db").exists()


@pytest.mark.parametrize(
    ("line", "phrase"),
    [("max_rums = 2", "Did you mean max_runs?"), ("threads = 2", "set twice"), ("pass:hunter2@x?a=b", "name = value")],
)
def test_a_wrong_line_is_named(dray, tmp_path, line, phrase):
    (tmp_path / "dray.conf").write_text(f"threads = 1\n{line}\n")
    result = dray.run("ls", f"--config={tmp_path}/dray.conf", code=2)
    assert_says(result, "dray.conf line 2", phrase)
    assert "hunter2" not in result.stderr


def test_a_file_that_is_named_must_exist(dray, tmp_path):
    assert_says(dray.run("ls", f"--config={tmp_path}/none", code=1), "Cannot read the configuration")


def test_every_setting_of_the_example_exists(dray, tmp_path):
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", (ROOT / "packaging/dray.conf").read_text())
    (tmp_path / "dray.conf").write_text(text)
    assert "Usage" in dray.run("help", f"--config={tmp_path}/dray.conf").stdout


def test_the_man_page_has_every_command_and_flag(dray):
    page = dray.run("help", "man").stdout
    for command in re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", dray.run("--help").stdout):
        assert f".SS dray {command}\n" in page
    for flag in re.findall(
        r"(?m)^  (?:-\w, )?--(\w+)", dray.run("help", "load").stdout + dray.run("help", "serve").stdout
    ):
        assert rf"\fB\-\-{flag}\fR" in page
    assert set(re.findall(r"(?m)^[.'](\S*)", page)) == {"TH", "SH", "SS", "B", "I", "TP", "PP", "nf", "fi"}


@pytest.mark.parametrize(
    ("words", "offered"), [("re", "rejects reset restore"), ("load --sh", "--shard="), ("load s3", "")]
)
def test_bash_completes(dray, words, offered):
    script = f'COMP_WORDS=(dray {words}); COMP_CWORD={len(words.split())}; _dray; echo "${{COMPREPLY[@]}}"'
    command = ["bash", "-c", dray.run("help", "bash").stdout + script]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == offered


def test_the_packages_have_the_versions_of_the_build(dray):
    recipe, chart = (ROOT / "packaging/recipe.yaml").read_text(), (ROOT / "packaging/helm/dray/Chart.yaml").read_text()
    version = dray.run("--version").stdout.split()[1]
    assert f"  version: {version}\n" in recipe
    assert f"appVersion: {version}\n" in chart
    pinned = dict(re.findall(r"- ([\w-]+)=([\w.]+)", (ROOT / "environment.yml").read_text()))
    used = dict(re.findall(r"- ([a-z0-9-]+)(?:_\$.*})? =([\w.]+)", recipe))
    assert used == {name: pinned[name] for name in pinned.keys() - {"pkg-config", "cmocka", "simde", "tzdata"}}
