"""One process of dray. Each of its steps waits, on the thread that serves it, to be told what befalls it."""

import collections
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading

from faults import fronts
from faults.kinds import DISK_FULL, KILL, OVERLAP, Step, label_of
from tools.program import PROGRAM

PRELOAD = PROGRAM.with_name("faults-preload.so")
PATIENCE_SECONDS = 120
SECRET = "not-for-any-log"
# The ledger knows a store by its address, so all runs name this one, and each has its own front as its proxy.
STORE = "127.0.0.2:9"

# The answers that preload.c knows.
GO, FAIL, FULL, HALF, FAIL_AFTER, SKIP = b".", b"E", b"F", b"H", b"A", b"S"


class Plan:
    """What is to befall a run: by default, nothing."""

    renews_keys = False  # it has them from a credential_process, which takes a while to start

    def choose(self, step):
        """Returns a Kind, or None."""


class Run:
    """`steps` is the log, and `fired` has the pairs of step and kind."""

    def __init__(self, world, folder, plan):
        self.world, self.folder, self.plan = world, folder, plan
        self.steps, self.fired, self.lasting = [], [], {}
        self.turns, self.lock = collections.Counter(), threading.RLock()
        self.stalls = set()
        self.keys = 0
        self.is_killed = self.dies_at_next_step = False
        self.has_news = threading.Event()  # it is held at a step, waits for another run, or has ended
        self.is_held, self.is_released = False, threading.Event()
        self.servers = contextlib.ExitStack()

    def start(self, arguments):
        self.folder.mkdir()
        self.renew_keys()
        s3 = self.servers.enter_context(fronts.Front(self, fronts.Http, fronts.serve_s3))
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = [PROGRAM, *arguments, f"--destination={self.world.site.url_for(self)}"]
        environment = self.environment(s3.url) | {"FAULTS_SOCKET": str(theirs.fileno())}
        with theirs, self.lock, (self.folder / "out").open("w") as out, (self.folder / "err").open("w") as err:
            self.process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err, pass_fds=[theirs.fileno()]
            )
        self.listener = threading.Thread(target=self.serve_preload, args=[ours], daemon=True)
        self.listener.start()
        return self

    def environment(self, front):
        (self.folder / "config").write_text(f"[default]\ncredential_process = cat {self.folder}/keys\n")
        fixed_keys = {"AWS_ACCESS_KEY_ID": "key-1", "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": SECRET}
        return ({} if self.plan.renews_keys else fixed_keys) | {
            "PATH": os.defpath,
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "LD_PRELOAD": str(PRELOAD),
            "AWS_CONFIG_FILE": str(self.folder / "config"),
            "AWS_ENDPOINT_URL": f"http://{STORE}",
            "http_proxy": front,
            "no_proxy": "127.0.0.1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "6",  # so that every pause is one that preload.c skips
        }

    def renew_keys(self):
        self.keys += 1
        keys = {"AccessKeyId": f"key-{self.keys}", "SecretAccessKey": SECRET, "SessionToken": SECRET}
        (self.folder / "next").write_text(json.dumps({"Version": 1, "Expiration": "2999-01-01T00:00:00Z", **keys}))
        (self.folder / "next").replace(self.folder / "keys")

    def finish(self):
        """Waits until the process has ended, and all that it had sent has taken effect."""
        self.is_released.set()
        self.listener.join(PATIENCE_SECONDS)
        hangs = self.listener.is_alive()
        if hangs:
            self.process.kill()
        self.code = self.process.wait()
        self.servers.close()
        self.stdout, self.stderr = (self.folder / "out").read_text(), (self.folder / "err").read_text()
        shutil.rmtree(self.folder)
        assert not hangs, "the run hangs"

    def kill(self):
        self.is_killed = True
        self.process.send_signal(signal.SIGKILL)

    def meet(self, channel, label):
        """Returns the name of what befalls this step, or None. The caller brings that about."""
        with self.lock:
            if self.is_killed or self.dies_at_next_step:
                return KILL.name
            self.turns[channel, label] += 1
            self.steps.append(step := Step(channel, label, self.turns[channel, label]))
            if channel in self.lasting:
                return self.lasting[channel].name if channel != "disk" or DISK_FULL.fits(step) else None
            if not (kind := self.plan.choose(step)):
                return None
            self.fired.append((step, kind))
            if kind.lasts:
                self.lasting[channel] = kind
            if kind is OVERLAP:
                self.is_held = True
                self.has_news.set()
                self.is_released.wait(PATIENCE_SECONDS)
            return None if kind is OVERLAP else kind.name

    def serve_preload(self, line):
        with line, contextlib.suppress(OSError):
            while question := line.recv(512).decode(errors="replace"):
                if answer := self.answer(*question.split(" ", 1)):
                    line.send(answer)
                else:
                    self.kill()
        self.has_news.set()

    def answer(self, verb, subject):
        """None kills the process."""
        if verb == "wait":
            return SKIP if self.stalls else GO
        if verb == "sleep":
            return self.answer_sleep()
        if verb == "sql":
            answers = {None: GO, "refused": FAIL, "reply lost": FAIL_AFTER}
            return answers.get(self.meet("duckdb", label_of(subject)))
        return self.answer_disk(verb, re.sub(r"dray-.*", "scratch", subject.rpartition("/")[2]))

    def answer_sleep(self):
        if not re.search("^Waiting for", (self.folder / "err").read_text(), re.MULTILINE):
            return SKIP
        self.has_news.set()
        return GO

    def answer_disk(self, verb, name):
        had_room = "disk" not in self.lasting
        fault = self.meet("disk", f"{verb} {label_of(name)}")
        self.dies_at_next_step |= fault == "kill in mid-write"
        if fault == "disk full":
            return HALF if had_room and verb == "write" else FULL
        return {None: GO, "I/O error": FAIL, "kill in mid-write": HALF}.get(fault)
