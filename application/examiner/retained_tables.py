"""A run's tables. Each is extracted once for the same files and settings, and then retained."""

import hashlib
import json
from datetime import timedelta

from application.examiner.tables import TableOrder
from application.work import Work
from domain.report import RetainedTable
from domain.table import Table

_REMEMBERED_FOR = timedelta(days=100)


class RetainedTables:
    def __init__(self, work: Work) -> None:
        self.by_name: dict[str, RetainedTable] = {}
        self._work = work

    def make(self, order: TableOrder) -> tuple[Table, bytes]:
        services, organization = self._work.services, self._work.actor.organization
        key = json.dumps([str(organization), *order.key, services.readers.version])
        note = "table " + hashlib.sha256(key.encode()).hexdigest()
        remembered = services.vault.recall(note)
        retained = RetainedTable.model_validate_json(remembered) if remembered else None
        if retained is None or services.vault.missing([retained.shape, retained.data]):
            table, data = services.readers.tabulate(order.texts, order.part, order.options)
            shape, stored = services.vault.put(organization, [table.model_dump_json().encode(), data])
            retained = RetainedTable(shape=shape, data=stored)
            services.vault.remember(note, retained.model_dump_json().encode(), self._work.now + _REMEMBERED_FOR)
        else:
            table = Table.model_validate_json(self._work.content(retained.shape) or b"")
            data = self._work.content(retained.data) or b""
        self.by_name[order.name] = retained
        return table, data
