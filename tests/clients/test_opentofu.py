"""OpenTofu with Google's provider."""

import json
import shutil
from pathlib import Path

import pytest
from support.service import CONFIGS, KEYS, Transfer

DATASET = "/bigquery/v2/projects/default/datasets/sales"
COLUMNS = [{"name": "id", "type": "INTEGER", "mode": "REQUIRED"}, {"name": "name", "type": "STRING"}]


@pytest.fixture
def tofu(sandbox, service):
    mirror = sandbox.prefix / "plugins"
    [provider] = mirror.glob("*/*/google")
    requirement = {"required_providers": {"google": {"source": str(provider.relative_to(mirror))}}}
    (sandbox.home / "provider.tf.json").write_text(json.dumps({"terraform": requirement}))
    (sandbox.home / ".tofurc").write_text(f'provider_installation {{\nfilesystem_mirror {{ path = "{mirror}" }}\n}}\n')
    shutil.copy(Path(__file__).with_name("main.tf"), sandbox.home)
    sandbox.env |= {
        "GOOGLE_OAUTH_ACCESS_TOKEN": service.admin.token,
        "GOOGLE_BIGQUERY_DATA_TRANSFER_CUSTOM_ENDPOINT": f"{service.url}/v1/",
        "GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT": f"{service.url}/bigquery/v2/",
        "TF_CLI_ARGS": "-no-color",
    }
    sandbox.run("tofu", "init")

    def run(*words, **variables):
        (sandbox.home / "terraform.tfvars.json").write_text(json.dumps(variables))
        return sandbox.run("tofu", *words)

    return run


def test_apply_update_and_destroy_with_clean_plans(dray, tofu, sandbox, service, bucket):
    params = {"data_path": bucket.url(), "access_key_id": KEYS["access_key_id"]}
    settings = {"name": "Orders", "columns": COLUMNS, "schedule": None, "params": params}
    settings["secret"] = KEYS["secret_access_key"]
    bucket.put("a.csv", "id,name\n1,one\n")
    assert "3 added, 0 changed, 0 destroyed" in tofu("apply", "-auto-approve", **settings)
    transfer = Transfer(service.admin, service.admin.get(CONFIGS)["transferConfigs"][0])
    service.advance(seconds=1)
    assert [run["state"] for run in transfer.settle()] == ["SUCCEEDED"]
    assert "No changes." in tofu("plan", "-detailed-exitcode", **settings)

    settings |= {"name": "Sold", "columns": [*COLUMNS, {"name": "day", "type": "DATE"}], "schedule": "every day 03:00"}
    params["max_bad_records"] = "5"
    assert "0 added, 3 changed, 0 destroyed" in tofu("apply", "-auto-approve", **settings)
    assert transfer.get()["nextRunTime"] == "2024-02-01T03:00:00Z"
    bucket.put("b.csv", "id,name,day\n2,two,2024-01-30\n")
    transfer.run()
    assert dray.rows("sales.orders") == [("1", "one", None), ("2", "two", "2024-01-30")]
    assert "No changes." in tofu("plan", "-detailed-exitcode", **settings)

    assert "3 destroyed" in tofu("destroy", "-auto-approve", **settings)
    assert service.admin.get(CONFIGS) == {}
    service.admin.refusal(404, "GET", DATASET)
    assert sandbox.outside.tunnels == []
