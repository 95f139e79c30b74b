"""A stand-in for the kubelet: it runs each pod of a namespace as a process, and reports its status."""

import base64
import re
import subprocess
import threading
from datetime import UTC, datetime

from support.dray import PROGRAM

POLL_SECONDS = 0.1


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Kubelet(threading.Thread):
    """`started` has the index and the process of every pod so far."""

    def __init__(self, cluster, namespace, folder):
        super().__init__()
        self.cluster, self.path, self.folder = cluster, f"/api/v1/namespaces/{namespace}", folder
        self.started, self._running, self._seen = [], {}, set()
        self._is_stopping = threading.Event()

    def _value(self, pod, variable):
        source = variable.get("valueFrom", {})
        if "fieldRef" in source:
            group, name = re.fullmatch(r"metadata\.(\w+)\['(.+)'\]", source["fieldRef"]["fieldPath"]).groups()
            return pod["metadata"][group][name]
        return variable["value"]

    def _report(self, pod, phase, state):
        [container] = pod["spec"]["containers"]
        status = {
            "name": container["name"],
            "image": container["image"],
            "imageID": "",
            "ready": False,
            "restartCount": 0,
        }
        ready = {"type": "Ready", "status": str(phase == "Running")}
        body = {"status": {"phase": phase, "conditions": [ready], "containerStatuses": [{**status, "state": state}]}}
        self.cluster.call("PATCH", f"{self.path}/pods/{pod['metadata']['name']}/status", body)

    def _mount(self, pod, container, folder):
        """Returns the local path that stands for each of the container's, or None while a Secret is missing."""
        folder.mkdir(exist_ok=True)
        (folder / "termination").touch()
        paths = {container["terminationMessagePath"]: folder / "termination"}
        for volume in (volume for volume in pod["spec"]["volumes"] if "secret" in volume):
            if not (secret := self.cluster.call("GET", f"{self.path}/secrets/{volume['secret']['secretName']}")):
                return None
            [mount] = [mount for mount in container["volumeMounts"] if mount["name"] == volume["name"]]
            for key, value in secret["data"].items():
                (folder / key).write_bytes(base64.b64decode(value))
                paths[f"{mount['mountPath']}/{key}"] = folder / key
        return paths

    def _start(self, name, pod):
        [container] = pod["spec"]["containers"]
        if not (paths := self._mount(pod, container, self.folder / name)):
            return
        variables = {variable["name"]: self._value(pod, variable) for variable in container["env"]}
        arguments = [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], word) for word in container["args"]]
        for inner, local in paths.items():
            arguments = [argument.replace(inner, str(local)) for argument in arguments]
        process = subprocess.Popen([PROGRAM, *arguments], env=variables)
        self._running[name] = pod, process
        self._seen.add(name)
        self.started.append((int(variables["JOB_COMPLETION_INDEX"]), process))
        self._report(pod, "Running", {"running": {"startedAt": now()}})

    def _end(self, name):
        pod, process = self._running.pop(name)
        code = process.returncode if process.returncode >= 0 else 128 - process.returncode
        state = {
            "exitCode": code,
            "finishedAt": now(),
            "message": (self.folder / name / "termination").read_text()[-4096:],
        }
        self._report(pod, "Failed" if code else "Succeeded", {"terminated": state})

    def run(self):
        while not self._is_stopping.wait(POLL_SECONDS):
            pods = self.cluster.call("GET", f"{self.path}/pods")["items"]
            wanted = {pod["metadata"]["name"]: pod for pod in pods if "deletionTimestamp" not in pod["metadata"]}
            for name in wanted.keys() - self._seen:
                self._start(name, wanted[name])
            for name, (_, process) in list(self._running.items()):
                if process.poll() is not None:
                    self._end(name)
                elif name not in wanted:
                    process.terminate()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self._is_stopping.set()
        self.join()
        for _, process in self.started:
            process.kill()
            process.wait()
