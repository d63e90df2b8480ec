"""Whether a parsed answer is the page that was asked for.

Each kind of answer gets points for its own signs, and for those that all kinds share. A false
alarm loses a real page, so shared signs decide nothing alone, and signs of content count against.
"""

from collections.abc import Callable
from typing import NamedTuple

from pagecover.page.model import Kind, NotContent
from pagecover.page.walls import addresses, markers, phrases
from pagecover.page.walls.signs import Signs

ENOUGH = 3  # points

# Characters of a page's own text
FEW_WORDS = 40
ONE_LINE = 150
FEW_LINES = 600
LITTLE_TEXT = 1500
SOME_TEXT = 5000  # a notice with the site's teasers, or a stack trace


class _Rule(NamedTuple):
    kind: Kind
    points: Callable[[Signs], int]
    heading: str  # how such an answer is headed
    most_text: int


def judge(answer: Signs) -> NotContent | None:
    asked_url, url = answer.asked_url, answer.url
    wall = addresses.wall_at(asked_url, url) if asked_url != url else None
    if answer.size > SOME_TEXT and not wall:
        return None
    # Some challenges copy the tags of the page behind them, so no tag outweighs their markers.
    is_slight = answer.size <= LITTLE_TEXT and not answer.is_laid_out_as_story()
    if is_slight and answer.marked(markers.CHALLENGE):
        return NotContent("bot challenge")
    if answer.is_a_work():
        return None
    found: dict[Kind, int] = {}
    for rule in _RULES:
        own = _address_points(answer) if wall and wall.kind == rule.kind else 0
        if own or answer.size <= rule.most_text:
            own += rule.points(answer)
        if own:
            found[rule.kind] = own + _shared_points(answer, rule.heading)
    kind = max(found, key=found.__getitem__, default=None)
    return NotContent(kind) if kind and found[kind] >= ENOUGH else None


def _address_points(answer: Signs) -> int:
    """For a redirect to where such a wall usually is. With no form, it needs a second sign."""
    if answer.is_bare() and answer.has("form, button") and not answer.shows_photo:
        return 4
    return 1 if answer.is_redirected else 2  # a redirect to another name gets a shared point too


def _shared_points(answer: Signs, heading: str) -> int:
    is_plain = answer.is_bare() or answer.size <= ONE_LINE
    doubts = (
        is_plain and not (answer.shows_photo or answer.has_card),
        answer.is_noindex(),
        answer.is_redirected,
        answer.shrank(1.5),
    )
    has_prose = not answer.is_bare() and answer.own_prose > FEW_LINES  # a bare wall may be wordy
    is_unrelated = answer.has_subject() and not answer.heading_mentions(heading)
    assurances = (
        answer.size > FEW_LINES,
        answer.size > LITTLE_TEXT,
        answer.is_laid_out_as_story(),
        answer.has_subject() and not answer.is_headed(heading),
        2 * has_prose,
        # Notices have drawings and cards too, but not beside a subject or prose of their own.
        2 * ((is_unrelated or has_prose) and (answer.shows_photo or answer.has_card)),
        2 * answer.is_as_asked,
    )
    return min(2, sum(doubts)) - sum(assurances)


def _challenge(answer: Signs) -> int:
    if answer.was_asked_for(f"captcha|{phrases.CHALLENGE}"):
        return 0
    has_fields = answer.has_own(markers.FIELD)
    points = 0
    if answer.is_headed(phrases.CHALLENGE):
        points = 2
    elif answer.says(phrases.CHALLENGE) and not has_fields:
        is_notice = answer.size <= FEW_LINES and not (answer.has_own("h1") or answer.shows_photo)
        points = 1 + (answer.size <= ONE_LINE or is_notice)
    points += answer.is_headed(phrases.HOLD_ON) + 2 * answer.mentions(phrases.INCIDENT)
    # Beside a field, or under the site's menus, a captcha more often guards a form than the page.
    if (points or answer.is_bare() or answer.is_redirected) and not has_fields:
        points += 2 * answer.has_own(markers.CAPTCHA)
    if answer.size <= ONE_LINE and answer.is_bare() and not (answer.shows_photo or answer.has_card):
        is_sensor = answer.marked(markers.SENSOR) or (
            answer.marked(markers.SETS_COOKIE) and answer.marked(markers.RELOADS)
        )
        points += 2 * (is_sensor and not answer.page.title) + answer.marked(markers.PUZZLE)
    return points


def _consent_wall(answer: Signs) -> int:
    if answer.was_asked_for(phrases.CONSENT) or not answer.says(phrases.CONSENT):
        return 0
    is_its_topic = answer.heading_mentions(phrases.CONSENT) and answer.opens_with(phrases.CONSENT)
    if is_its_topic and answer.asks_to_agree(in_dialogs=False):
        return 3
    if not answer.asks_to_agree(in_dialogs=True) or answer.has_own(markers.PASSWORD):
        return 0
    if addresses.leads_back(answer.asked_url, answer.url):
        return 4
    return answer.is_bare() and not (answer.shows_photo or answer.has_card)  # else it is a banner


def _login_wall(answer: Signs) -> int:
    is_other = answer.lost_title or answer.is_redirected
    if answer.was_asked_for(f"{phrases.LOGIN}|regist|sign.?up|passw"):
        return 0
    if not is_other and addresses.is_home(answer.asked_url):
        return 0  # some sites are a login and no more
    if answer.has(markers.SIGN_ON):
        return 3
    is_headed = answer.is_headed(phrases.LOGIN)
    is_all = answer.size <= ONE_LINE and answer.is_bare() and not answer.shows_photo
    if answer.has_own(markers.PASSWORD) or (is_all and answer.has(markers.PASSWORD)):
        return 1 + is_other + is_headed + answer.heading_mentions(phrases.LOGIN)
    return is_headed


def _maintenance_notice(answer: Signs) -> int:
    is_marked = answer.has_class(markers.MAINTENANCE_CLASSES) or answer.marked(markers.MAINTENANCE)
    if is_marked and answer.is_bare():  # under the site's menus, it may be a service for sale
        return 3
    if answer.was_asked_for(phrases.MAINTENANCE):
        return 0
    if not answer.says(phrases.MAINTENANCE):
        return is_marked + answer.is_headed(phrases.COME_BACK)
    is_headed = answer.is_headed(_NOTICE) and not answer.heading_mentions(phrases.UPKEEP)
    return 1 + is_marked + is_headed + answer.says(phrases.COME_BACK)


def _not_found(answer: Signs) -> int:
    if answer.is_as_asked or answer.was_asked_for(r"(?:^|\D)0*404(?:\D|$)|not.?found"):
        return 0
    canonical = answer.fields.canonical_url
    if (
        answer.has_class(markers.NOT_FOUND_CLASSES)
        or answer.page.meta.get("prerender-status-code") in ("404", "410")
        or addresses.is_not_found(answer.url)
        or (canonical and addresses.is_not_found(canonical))
    ):
        return 5
    if answer.is_headed(phrases.NOT_FOUND):
        return 4 if answer.is_laid_out_as_story() else 5
    if answer.size > LITTLE_TEXT:
        return 0
    points = 2 * answer.is_headed(phrases.NUMBER_404)
    if answer.is_headed(phrases.MISSING):
        is_empty = answer.size <= FEW_WORDS and not answer.shows_photo
        points += 1 + (is_empty or answer.heading_mentions(phrases.NUMBER_404))
    if answer.says(phrases.NOT_FOUND):
        points += 1 + (answer.size <= ONE_LINE and not answer.has_subject())
    return points


def _error_text(answer: Signs) -> int:
    if not answer.known:
        return 0
    points = 0
    if answer.size <= LITTLE_TEXT and answer.is_bare() and answer.says(phrases.SERVER_TEXT):
        points = 2 + 2 * answer.lost_text(4)
    if answer.shows_photo or answer.has_card or (answer.known.title and not answer.lost_title):
        return points
    if answer.is_headed(_ERROR):
        return points + 2 + 2 * answer.mentions(phrases.SERVER_TEXT)
    if answer.size > ONE_LINE or not answer.shrank(3):
        return points
    # In any language, a line with no title is not what a story turns into.
    is_a_line = answer.size >= 15 and not answer.page.title and not answer.has("h1, img, a")
    return points + (is_a_line or answer.says(phrases.ERROR))


def _empty_shell(answer: Signs) -> int:
    if (
        not answer.shrank(3)
        or answer.shows_photo
        or answer.has_card
        or answer.marked(markers.EMBED)
    ):
        return 0
    if answer.size == 0 and not answer.fields.title and not answer.has("img"):
        return 1
    if not answer.marked(markers.SCRIPT):
        return 0
    is_unwritten = answer.size == 0 or answer.says(phrases.LOADING) or not answer.has_own("h1, p")
    return is_unwritten and (answer.has(markers.MOUNT) or answer.marked(markers.NO_SCRIPT))


_NOTICE = f"{phrases.MAINTENANCE}|{phrases.COME_BACK}"
_ERROR = f"{phrases.ERROR}|{phrases.SERVER_TEXT}"
_ABSENT = f"{phrases.NOT_FOUND}|{phrases.MISSING}|{phrases.NUMBER_404}"
# Of two with equal points the first wins. "not found" follows the walls, as it removes a document.
_RULES = (
    _Rule("bot challenge", _challenge, f"{phrases.CHALLENGE}|{phrases.HOLD_ON}", LITTLE_TEXT),
    _Rule("consent wall", _consent_wall, phrases.CONSENT, LITTLE_TEXT),
    _Rule("login wall", _login_wall, phrases.LOGIN, LITTLE_TEXT),
    _Rule("maintenance notice", _maintenance_notice, _NOTICE, LITTLE_TEXT),
    _Rule("not found", _not_found, _ABSENT, SOME_TEXT),
    _Rule("error text", _error_text, _ERROR, SOME_TEXT),
    _Rule("empty shell", _empty_shell, phrases.LOADING, ONE_LINE),
)
