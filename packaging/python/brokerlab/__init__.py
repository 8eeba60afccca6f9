"""A Kafka-compatible cluster for a test, which fails on demand. Under pytest, ask for the fixture `kafka`."""

from __future__ import annotations

import json
import os
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Union, cast

Json = Union[None, bool, int, float, str, Sequence["Json"], Mapping[str, "Json"]]


class Refusal(Exception):
    """The cluster turned a request down, or a wait ran out. The message says why."""


class Cluster:
    """Runs `brokerlab cluster --quick` on free loopback ports, with any further flags, until `close`."""

    def __init__(self, *flags: str) -> None:
        binary = next(file for file in metadata.files("brokerlab") or [] if file.name == "brokerlab").locate()
        self._token = os.urandom(16).hex()
        self._process = subprocess.Popen(
            [binary, "cluster", "--port=0", "--http=0", "--quick", "--json", "--quiet", "--exit-with-parent", *flags],
            stdout=subprocess.PIPE,
            env={**os.environ, "BROKERLAB_TOKEN": self._token},
        )
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            self._process.communicate()
            raise Refusal(f"the cluster ended with status {self._process.returncode}; standard error says why")
        ready: dict[str, str] = json.loads(line)
        self.bootstrap = ready["bootstrap"]
        """The value for bootstrap.servers."""
        self._api = ready["http"] + "api/"

    def call(self, method: str, route: str, body: Json = None) -> Mapping[str, Json]:
        """Calls any route of the HTTP API, such as `call("GET", "nodes")`."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Authorization": "Bearer " + self._token}
        request = urllib.request.Request(self._api + route, data, headers, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return cast("Mapping[str, Json]", json.load(answer))
        except urllib.error.HTTPError as refusal:
            with refusal:
                raise Refusal(json.load(refusal)["error"]) from None

    def create_topic(self, name: str, partitions: int = 1, replication: int = 3) -> None:
        self.call("POST", "topics", {"name": name, "partitions": partitions, "replication_factor": replication})
        self.wait("full-isr", topic=name)

    def fault(self, verb: str, who: Json, **keys: Json) -> Mapping[str, Json]:
        """Injects a fault, such as `fault("kill", "leader(orders/0)", for_="5s")`. A key may end in an underscore."""
        return self.call("POST", "faults", {"verb": verb, "who": who, **{k.rstrip("_"): v for k, v in keys.items()}})

    def heal(self) -> None:
        """Undoes every fault, and waits until the cluster has recovered."""
        self.call("DELETE", "faults")
        self.wait("recovery")

    def wait(self, condition: str, **keys: Json) -> Mapping[str, Json]:
        """Waits for a condition, such as `wait("consumed", group="billing")`."""
        return self.call("POST", "wait", {"for": condition, **keys})

    def leader(self, topic: str, partition: int = 0) -> int:
        """Waits until a partition has a leader that serves, and returns its id."""
        return cast(int, self.wait("leader", topic=topic, partition=partition)["leader"])

    def committed(self, group: str) -> dict[tuple[str, int], int]:
        """Returns a group's offsets, by topic and partition."""
        offsets = self.call("GET", f"groups/{urllib.parse.quote(group, safe='')}/offsets")["offsets"]
        return {
            (str(o["topic"]), int(o["partition"])): int(o["offset"]) for o in cast("list[dict[str, str | int]]", offsets)
        }

    def close(self) -> None:
        """Stops the brokers, and deletes their data."""
        self._process.terminate()
        self._process.communicate()
