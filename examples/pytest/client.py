"""The code under test: a small A2A client that retries when it is told to."""

import json
import time
import urllib.error
import urllib.request
import uuid
from typing import Any
from urllib.parse import urljoin

ATTEMPTS = 3


class Client:
    def __init__(self, url: str, token: str | None = None) -> None:
        with urllib.request.urlopen(urljoin(url, ".well-known/agent-card.json")) as response:
            interfaces = json.load(response)["supportedInterfaces"]
        self.url = next(it["url"] for it in interfaces if it["protocolBinding"] == "JSONRPC")
        self.headers = {"Content-Type": "application/json", "A2A-Version": "1.0"}
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def send(self, part: dict[str, Any], wait: bool = True, **fields: object) -> Any:
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part], **fields}
        params = {"message": message, "configuration": {"returnImmediately": not wait}}
        return self.call("SendMessage", params)["task"]

    def call(self, method: str, params: object, attempts: int = ATTEMPTS) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        request = urllib.request.Request(self.url, body.encode(), self.headers)
        try:
            with urllib.request.urlopen(request) as response:
                return json.load(response)["result"]
        except urllib.error.HTTPError as error:
            if error.code != 429 or attempts == 1:
                raise
            time.sleep(int(error.headers["Retry-After"]))
            return self.call(method, params, attempts - 1)
