"""A boto3 worker whose stop waits for the handlers only, so a poll that returns late is ignored.

The fixed one waits for the pump too, and releases what a late poll brings.
"""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import boto3

FIXED = sys.argv[1:] == ["fixed"]
QUEUE = os.environ["QUEUE_URL"]

sqs = boto3.client("sqs")
stopping = threading.Event()
handlers = ThreadPoolExecutor(max_workers=4)


def handle(message):
    time.sleep(0.2)
    sqs.delete_message(QueueUrl=QUEUE, ReceiptHandle=message["ReceiptHandle"])
    print("finished", message["Body"])


def pump():
    while not stopping.is_set():
        reply = sqs.receive_message(QueueUrl=QUEUE, WaitTimeSeconds=5)
        for message in reply.get("Messages", []):
            if not stopping.is_set():
                handlers.submit(handle, message)
            elif FIXED:
                sqs.change_message_visibility(
                    QueueUrl=QUEUE, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=0
                )


signal.signal(signal.SIGTERM, lambda *_: stopping.set())
pumping = threading.Thread(target=pump, daemon=True)
pumping.start()

stopping.wait()
if FIXED:
    pumping.join()
handlers.shutdown(wait=True)
