"""moto on loopback, in the test's own process.

bucket = minio.Bucket(moto, "acme")
dray.env |= moto.add_caller()
role_arn = moto.add_role(external_id)
with moto.checking():
    dray.load(bucket.url(), role_arn=role_arn)

While it checks, moto refuses valid signatures for prefixes with / and keys with =.
"""

import contextlib
import json

from moto.core import enable_iam_authentication
from moto.moto_api._internal.models import moto_api_backend
from moto.server import ThreadedMotoServer

from tools import minio


def _policy(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


class Moto(minio.Server):
    """It admits any keys, except within `checking()`, which sets moto's INITIAL_NO_AUTH_ACTION_COUNT to 0."""

    checking = staticmethod(enable_iam_authentication)

    def __init__(self, url):
        super().__init__(url)
        self.caller_arn = None
        self.iam = self.client_of("iam")

    def add_caller(self):
        """Makes a user who may assume roles and do nothing else. Returns the variables that hold its keys."""
        self.caller_arn = self.iam.create_user(UserName="dray")["User"]["Arn"]
        policy = _policy(Action="sts:AssumeRole", Resource="*")
        self.iam.put_user_policy(UserName="dray", PolicyName="assume", PolicyDocument=policy)
        key = self.iam.create_access_key(UserName="dray")["AccessKey"]
        return {"AWS_ACCESS_KEY_ID": key["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"]}

    def add_role(self, external_id, name="reader"):
        """Makes a role that reads S3, and trusts the caller with that external id. Returns its ARN."""
        trust = _policy(
            Principal={"AWS": self.caller_arn},
            Action="sts:AssumeRole",
            Condition={"StringEquals": {"sts:ExternalId": external_id}},
        )
        arn = self.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        policy = _policy(Action=["s3:List*", "s3:GetObject"], Resource="*")
        self.iam.put_role_policy(RoleName=name, PolicyName="read", PolicyDocument=policy)
        return arn


@contextlib.contextmanager
def running():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        yield Moto(f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    finally:
        server.stop()
        # Its state belongs to the process, and would outlive the server.
        moto_api_backend.reset()
