"""A queue on moto, and the three ways in which a bucket's events reach it."""

import json

from tools import minio

CREATED = ["s3:ObjectCreated:*"]


class Queue:
    def __init__(self, server: minio.Server, name: str) -> None:
        self.server, self.name, self.sqs = server, name, server.client_of("sqs")
        self.url: str = self.sqs.create_queue(QueueName=name)["QueueUrl"]
        self.arn = self._attributes()["QueueArn"]

    def _attributes(self) -> dict[str, str]:
        return dict(self.sqs.get_queue_attributes(QueueUrl=self.url, AttributeNames=["All"])["Attributes"])

    def send(self, body: str) -> None:
        self.sqs.send_message(QueueUrl=self.url, MessageBody=body)

    def count(self) -> int:
        """Of the messages that have not been deleted. One that is being received may be missed by a single look."""
        looks = [self._attributes() for _ in range(2)]
        return max(
            sum(int(look[f"ApproximateNumberOfMessages{kind}"]) for kind in ("", "NotVisible")) for look in looks
        )

    def _configure(self, bucket: minio.Bucket, **settings: object) -> None:
        bucket.client.put_bucket_notification_configuration(Bucket=bucket.name, NotificationConfiguration=settings)

    def follow_direct(self, bucket: minio.Bucket) -> None:
        self._configure(bucket, QueueConfigurations=[{"QueueArn": self.arn, "Events": CREATED}])

    def follow_sns(self, bucket: minio.Bucket) -> None:
        sns = self.server.client_of("sns")
        topic = sns.create_topic(Name=self.name)["TopicArn"]
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=self.arn)
        self._configure(bucket, TopicConfigurations=[{"TopicArn": topic, "Events": CREATED}])

    def follow_eventbridge(self, bucket: minio.Bucket) -> None:
        events = self.server.client_of("events")
        events.put_rule(Name=self.name, EventPattern=json.dumps({"source": ["aws.s3"]}))
        events.put_targets(Rule=self.name, Targets=[{"Id": "queue", "Arn": self.arn}])
        self._configure(bucket, EventBridgeConfiguration={})
