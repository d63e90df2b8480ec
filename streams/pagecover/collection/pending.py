"""The actions that workers have yet to finish."""

from dataclasses import dataclass

from pagecover.events.outcomes import Document, Outcome
from pagecover.record import from_row


@dataclass
class _Action:
    page: bytes
    # The revisions of its document (0 for a skip), and of the page's latest row.
    answered: int | None = None
    written: int = 0


class Pending:
    """A document is sent before its row is written, and whatever comes next must see that row."""

    def __init__(self) -> None:
        self._actions: dict[bytes, _Action] = {}

    def __len__(self) -> int:
        return len(self._actions)

    def add(self, action_id: bytes, page_id: str) -> None:
        self._actions[action_id] = _Action(page_id.encode())

    def awaits(self, action_id: bytes) -> bool:
        return action_id in self._actions and self._actions[action_id].answered is None

    def answered(self, action_id: bytes, outcome: Outcome) -> None:
        self._actions[action_id].answered = outcome.revision if isinstance(outcome, Document) else 0

    def written(self, page: bytes | None, row: bytes) -> None:
        for action in self._actions.values():
            if action.page == page:
                action.written = max(action.written, from_row(row).revision)

    def drop_finished(self) -> bool:
        """Were there any?"""
        before = self._actions
        self._actions = {
            action_id: action
            for action_id, action in before.items()
            if action.answered is None or action.written < action.answered
        }
        return len(self._actions) < len(before)
