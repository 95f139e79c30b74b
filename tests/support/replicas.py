"""Several services, each with a home of its own, on one database and one clock."""

import os
import signal

from support.dray import Dray
from support.service import Api, Service

LEASE_SECONDS = 3


class Replicas:
    def __init__(self, folder, model, database):
        self.folder, self.model, self.database = folder, model, database
        self.all = []
        (folder / "key").write_bytes(os.urandom(32))

    def prepare(self, **settings):
        folder = self.folder / str(len(self.all))
        folder.mkdir()
        dray = Dray(folder, {name: value for name, value in self.model.env.items() if not name.endswith("HOME")})
        usual = {"secret_key_file": self.folder / "key", "lease_seconds": LEASE_SECONDS, "drain_seconds": 0}
        dray.configure(database=self.database, **usual | settings)
        service = Service(dray)
        if self.all:
            service.clock_file, service.admin = self.all[0].clock_file, Api(service, self.all[0].admin.token)
        self.all.append(service)
        return service

    def add(self, **settings):
        return self.prepare(**settings).start()

    def close(self):
        for service in self.all:
            if service.process:
                service.process.send_signal(signal.SIGCONT)
                service.stop()


def place_dataset(service, url):
    """Puts the dataset d into the warehouse at that URL."""
    service.dray.run("destination", "add", "warehouse", url)
    service.dray.run("mk", "--dataset", "d", "--destination=warehouse")
