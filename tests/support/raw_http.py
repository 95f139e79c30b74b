"""Speaks HTTP to the service over a bare socket, to send what a client library would not."""

import http.client
import socket
from urllib.parse import urlsplit

from support.service import CONFIGS


def connect(service):
    address = urlsplit(service.url)
    return socket.create_connection((address.hostname, address.port))


def read_reply(connection):
    with connection:
        reply = http.client.HTTPResponse(connection)
        reply.begin()
        return reply.status, reply.read()


def post_head(service, headers):
    authorization = f"Authorization: Bearer {service.admin.token}"
    return f"POST {CONFIGS} HTTP/1.1\r\nHost: a\r\n{authorization}\r\n{headers}\r\n\r\n".encode()
