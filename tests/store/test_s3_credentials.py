"""Where keys come from, and how they are renewed. Every source here is a file, a script or a server on loopback."""

import json

import pytest
from support.fake_keys import Container, signers, temporary_keys
from support.fake_s3 import refusal
from support.samples import write_aws_file

SOURCE = "s3://acme/*"


@pytest.fixture
def keyless(dray, s3):
    """Leaves dray without keys, and has the server accept key-1, key-2 and so on."""
    del dray.env["AWS_ACCESS_KEY_ID"], dray.env["AWS_SECRET_ACCESS_KEY"]
    s3.secrets = {f"key-{number}": f"secret-{number}" for number in range(1, 100)}


@pytest.fixture
def container(dray, keyless):
    with Container() as server:
        dray.env |= server.environment()
        yield server


def test_flags_come_before_the_environment(dray, s3):
    s3.secrets = {"given": "given-secret"}
    dray.load(SOURCE, access_key_id="given", secret_access_key="given-secret", session_token="given-token")
    assert signers(s3.requests) == {("given", "given-token")}


def test_the_environment_comes_before_the_profile(dray, s3):
    write_aws_file(dray, "credentials", "[default]\naws_access_key_id = other\naws_secret_access_key = other\n")
    dray.env["AWS_SESSION_TOKEN"] = "token"
    dray.load(SOURCE)
    assert signers(s3.requests) == {(dray.env["AWS_ACCESS_KEY_ID"], "token")}


@pytest.mark.parametrize(("variables", "key"), [({}, "key-1"), ({"AWS_PROFILE": "work"}, "key-2")])
def test_profiles(dray, s3, keyless, variables, key):
    profile = "[{0}]\naws_access_key_id = key-{1}\naws_secret_access_key = secret-{1}\n"
    write_aws_file(dray, "credentials", profile.format("default", 1) + profile.format("work", 2))
    dray.env |= variables
    dray.load(SOURCE)
    assert signers(s3.requests) == {(key, None)}


def test_a_missing_profile_does_not_fall_back_to_another_identity(dray, container):
    dray.env["AWS_PROFILE"] = "wrok"
    assert 'the profile "wrok", which was not found' in dray.load(SOURCE, code=1).stderr
    assert container.issued == 0


def test_credential_process_is_run_again_when_its_keys_are_refused(dray, s3, keyless, tmp_path):
    output = tmp_path / "keys.json"

    def issue(number):
        output.write_text(json.dumps(temporary_keys(number, 3600) | {"Version": 1, "SessionToken": f"token-{number}"}))

    def expire(request):
        issue(2)
        return refusal(400, "ExpiredToken")

    issue(1)
    write_aws_file(dray, "config", f"[default]\ncredential_process = cat {output}\n")
    s3.script("list", expire)
    dray.load(SOURCE)
    assert signers(s3.requests[:1]) == {("key-1", "token-1")}
    assert signers(s3.requests[1:]) == {("key-2", "token-2")}


def test_container_keys_that_expire_in_mid_run_are_renewed_once(dray, s3, container):
    for number in range(20):
        s3.put("acme", f"{number}.csv", f"id,name\n{number},x\n")

    def expire_the_first_keys(request):
        if request.kind == "get" and request.access_key_id == "key-1":
            return refusal(400, "ExpiredToken")

    s3.hook = expire_the_first_keys
    dray.load(SOURCE)
    assert dray.count() == 21
    assert container.issued == 2


def test_container_keys_are_renewed_before_they_expire(dray, s3, container):
    container.lifetime = 3

    def outlast_half_their_life(request):
        container.lifetime = 3600
        container.await_half_life()

    s3.script("list", outlast_half_their_life)
    dray.load(SOURCE)
    assert signers(s3.seen("get")) == {("key-2", "token-2")}


def test_anonymous_requests_are_unsigned(dray, s3):
    dray.env["AWS_SESSION_TOKEN"] = "token"
    dray.load(SOURCE, anonymous=True)
    assert signers(s3.requests) == {(None, None)}


def test_requester_pays(dray, s3):
    def demand_payment(request):
        return None if request.headers["x-amz-request-payer"] == "requester" else refusal(403, "AccessDenied")

    s3.hook = demand_payment
    assert "--requester_pays" in dray.load(SOURCE, code=1).stderr
    dray.load(SOURCE, requester_pays=True, delete_source_files=True)
    assert dray.count() == 1
    assert not s3.buckets["acme"]


def test_no_credentials(dray, s3, keyless):
    stderr = dray.load(SOURCE, code=1).stderr
    assert "No AWS credentials were found" in stderr
    assert "--anonymous" in stderr
    assert not s3.requests


def test_half_a_pair_of_keys_is_wrong_usage(dray, s3):
    assert "secret_access_key" in dray.load(SOURCE, code=2, access_key_id="given").stderr
    assert not s3.requests
