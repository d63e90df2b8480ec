"""Compare what came out with what went in.

A model of the daily rule follows each URL's outcomes in the order that they were handled. That is
the order of their timestamps, since what a frozen worker had queued arrives late. Documents and
skips share one topic in a chaos run, which settles the order within a millisecond.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.support.site import HOUR_MS, START_MS


@dataclass
class Findings:
    lost: list = field(default_factory=list)
    wrong: list = field(default_factory=list)
    out_of_order: list = field(default_factory=list)
    bad_pictures: list = field(default_factory=list)
    missing_objects: list = field(default_factory=list)
    bad_rows: list = field(default_factory=list)
    uncalled_for: list = field(default_factory=list)
    never_healed: list = field(default_factory=list)


def verdict(outcome):
    return outcome.get("change") or outcome["reason"]


def decide(last, visit):
    """What a daily rule makes of a visit, given the last that passed."""
    if last is None:
        return "new"
    if visit.hour < last.hour:
        return "stale"
    if (visit.hour, visit.version) == (last.hour, last.version):
        return "duplicate"
    if visit.hour - last.hour <= 24:
        return "not-due"
    return "unchanged" if visit.version == last.version else "updated"


def _hour(last):
    return last.hour if last else -1


def follow(visits, outcomes, findings):
    """Judge one URL's outcomes. Returns the visits of which one must be remembered at the end."""
    copies = defaultdict(list)
    for outcome in outcomes:
        copies[outcome["metadata"]["case"]].append(outcome)
    possible, answered = {None}, Counter()
    for outcome in outcomes:
        case = outcome["metadata"]["case"]
        visit = visits[case]
        fitting = {last for last in possible if decide(last, visit) == verdict(outcome)}
        if fitting:
            # Memory never goes back, but a row that seemed lost can still arrive.
            floor = min(map(_hour, fitting))
            possible = {last for last in possible if _hour(last) >= floor}
        else:
            findings.wrong.append(f"{case} is {verdict(outcome)} after {possible}")
        if visit.ordered and case not in answered and visit.number != len(answered):
            findings.out_of_order.append(case)
        answered[case] += 1
        if "change" in outcome:
            # Its row can have been lost only if it is handled again. In an ordered URL it is then
            # the next to be handled, and so passes again.
            later = copies[case][answered[case] :]
            unsure = any("change" in copy or not visit.ordered for copy in later)
            newer = {last for last in possible if _hour(last) > visit.hour}
            possible = {visit} | (possible if unsure else newer)
    return possible


def audit(crawl, outcomes, dead, objects, rows):
    """`objects` has the size of each key. `rows` has the changelog's last time for each id."""
    findings, by_id = Findings(), defaultdict(list)
    answered = {outcome["metadata"]["case"] for outcome in outcomes}
    findings.lost += sorted(crawl.visits.keys() - crawl.hidden - answered)
    findings.lost += sorted(crawl.garbage - set(dead))
    findings.uncalled_for += [*(answered & crawl.hidden), *(set(dead) - crawl.garbage)]
    for outcome in outcomes:
        by_id[outcome["id"]].append(outcome)
        if "change" not in outcome:
            continue
        case, image = outcome["metadata"]["case"], outcome["image"]
        picture = crawl.visits[case].picture
        if outcome["image_status"] != "ok" or not image["url"].endswith(f"/{picture}.png"):
            findings.bad_pictures.append(f"{case} has {outcome['image_status']}, {image}")
        elif any(objects.get(copy["key"]) != copy["bytes"] for copy in image["renditions"]):
            findings.missing_objects.append(case)
    for page_id, its_outcomes in by_id.items():
        possible = follow(crawl.visits, its_outcomes, findings)
        times = {START_MS + last.hour * HOUR_MS for last in possible if last}
        if rows.get(page_id) not in times:
            findings.bad_rows.append(f"{its_outcomes[0]['url']} has {rows.get(page_id)}: {times}")
    return findings


def repeats(outcomes):
    """How many outcomes answered an event that already had one, as documents and as skips."""
    seen, counts = set(), Counter()
    for outcome in outcomes:
        if (case := outcome["metadata"]["case"]) in seen:
            counts["documents" if "change" in outcome else "skips"] += 1
        seen.add(case)
    return counts
