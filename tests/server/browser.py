"""A browser's side of the conversation, with no socket."""

import json

from mdcore.server.connection import Connection
from mdcore.server.desk import Desk
from tests.waiting import until


class Browser:
    def __init__(self):
        self.values, self.texts, self.done, self.saved, self.heard = {}, {}, 0, 0, []
        self.connection = None

    def connect(self, desk=None, local=True):
        """To a new desk, as after a restart, unless one is given."""
        self.disconnect()
        self.desk = desk or Desk(json.loads(json.dumps(self.values)), self.done)
        self.desk.rights.local, self._arriving = local, {}
        self.connection = Connection(self.desk, self.saved if desk else 0, self._hear)
        self.connection.open()
        return self.desk

    def disconnect(self):
        if self.connection:
            self.connection.close()
            self.desk.shelf.connect(None)

    def _hear(self, text):
        message = json.loads(text)
        match message:
            case {"type": "text", "name": name, "part": part}:
                self._arriving.setdefault(name, []).append(part)
            case {"type": "save"}:
                self.texts, self._arriving = self.texts | self._arriving, {}
                self.values |= message["values"]
                self.done, self.saved = message["done"], message["version"]
                self.connection.hear({"type": "saved", "version": self.saved})
            case {"type": "need", "names": names}:
                for name in names:
                    for k, part in enumerate(parts := self.texts.get(name, [""]), 1):
                        reply = {"name": name, "part": part, "last": k == len(parts)}
                        self.connection.hear({"type": "text", **reply})
        self.heard.append(message)

    def act(self, id, **action):
        self.connection.hear({"type": "act", "action": {"id": id, **action}})
        until(lambda: self.done >= id)

    def catch_up(self):
        until(lambda: self.saved == self.desk.shelf.changes(0).version)

    def of_type(self, kind):
        return [message for message in self.heard if message["type"] == kind]
