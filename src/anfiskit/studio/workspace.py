"""One browser's work. It lives in the server, so no page has anything to lose."""

from collections import defaultdict
from dataclasses import replace
from itertools import count
from typing import TypeVar

from anfiskit.studio.forms import Draft
from anfiskit.studio.items import Item
from anfiskit.studio.tasks import Tasks

AnyItem = TypeVar("AnyItem", bound=Item)


class Workspace:
    """Named tables, models and results, what was typed in each form, and the jobs under way."""

    def __init__(self, tasks: Tasks) -> None:
        self.items: dict[str, Item] = {}  # by id, oldest first
        self.drafts = defaultdict[tuple[str, ...], Draft](Draft)  # by `View.place`
        self.tasks = tasks
        self._chosen: dict[str, str] = {}
        self._stems: set[tuple[bool, str]] = set()

    def all(self, kind: type[AnyItem]) -> list[AnyItem]:
        """List the items of a kind, newest first."""
        return [item for item in reversed(self.items.values()) if isinstance(item, kind)]

    def chosen(self, kind: type[AnyItem]) -> AnyItem | None:
        """Return the item of a kind that was last made or looked at."""
        item = self.items.get(self._chosen.get(kind.kind, ""))
        return item if isinstance(item, kind) else next(iter(self.all(kind)), None)

    def choose(self, item: Item) -> None:
        """Have the screens start with this item."""
        self._chosen[item.kind] = item.id

    def free_name(self, stem: str, suffix: str = "", *, is_table: bool = False) -> str:
        """Take a name, with a number if it was ever used, so that downloads differ."""
        stems = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        free = next(each for each in stems if (is_table, each.casefold()) not in self._stems)
        self._stems.add((is_table, free.casefold()))
        return free + suffix

    def add(self, item: AnyItem) -> AnyItem:
        """Keep and choose an item, under a name of its own."""
        suffix = item.name.removeprefix(item.stem)
        item = replace(item, name=self.free_name(item.stem, suffix, is_table=item.kind == "table"))
        self.choose(self.put(item))
        return item

    def put(self, item: AnyItem) -> AnyItem:
        """Keep an item as it is, in place of any with its id."""
        self.items[item.id] = item
        return item

    def remove(self, id_: str) -> None:
        """Forget an item, and the forms that were about it."""
        self.items.pop(id_, None)
        for key in [key for key in self.drafts if id_ in key]:
            del self.drafts[key]

    def is_outdated(self, result: Item) -> bool:
        """Say whether a result's table has since been read again, or its model edited."""
        return any(self.items.get(source.id, source) is not source for source in result.sources)
