"""Serves moto's SQS on a free loopback port, on a clock that each request sets, and prints the URL."""

import logging

from moto.moto_server.werkzeug_app import create_backend_app
from moto.sqs import models
from werkzeug.serving import make_server

now_ms = 0
models.unix_time_millis = lambda: now_ms
models.unix_time = lambda: now_ms / 1000
sqs = create_backend_app("sqs")


def app(environ, start_response):
    global now_ms
    now_ms = int(environ["HTTP_X_CLOCK_MS"])
    return sqs(environ, start_response)


logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, app)
print(f"http://127.0.0.1:{server.port}", flush=True)
server.serve_forever()
