"""Rank a page's pictures. A score is the logistic function of a sum of named reasons."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover.page import vocabulary as v
from pagecover.page.candidates.declarations import FOR_SHARING, declarations
from pagecover.page.candidates.deep_search import Finds, search_deeper
from pagecover.page.candidates.emphasis import emphasis
from pagecover.page.candidates.evidence import Facts, MarkupEvidence
from pagecover.page.candidates.gathering import CandidateGroup, gather
from pagecover.page.candidates.links import Links
from pagecover.page.candidates.occurrences import Occurrence, OccurrenceReader
from pagecover.page.candidates.search import FOR_A_WINNER, FOR_RUNNERS_UP, Search
from pagecover.page.candidates.subject import PageSubject
from pagecover.page.candidates.trust import DOUBTED, DeclaredEvidence, stands_for_site
from pagecover.page.candidates.weights import WEIGHTS
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata
from pagecover.page.model import DEFAULT_MIN_SCORE, Candidate, ReadOptions, TextFields
from pagecover.page.selectors import matching, matching_or_inside, picture_keys
from pagecover.page.text import telling, words

# What the user asks for is not fitted. Each of these outweighs all that the page can say.
PREFERRED, SELECTED, QUERY = 200.0, 25.0, 15.0
_NOT_THE_PAGES = v.LOGO | v.ADVERT | v.TEASER | v.MENU | v.FOOTER  # whatever they match
_THRESHOLD = math.log(DEFAULT_MIN_SCORE / (1 - DEFAULT_MIN_SCORE))
_SURE = 0.9
GOOD = 0.4  # the score of a picture that ends the search
_LEADS = 0.3  # the least chance, by the markup alone, of a picture that is shown as the lead
_OPENING = 500  # characters of prose
_MARKED = v.LEAD | v.ITEM | v.FIGURE | v.GALLERY
LEAST_MATCH = 1 / 3  # of a query's letters


class Weighed(NamedTuple):
    picture: CandidateGroup
    reasons: Facts  # what speaks for and against it, in log-odds
    is_lead: bool


class Survey(NamedTuple):
    pictures: list[CandidateGroup]
    markup: MarkupEvidence
    declared: DeclaredEvidence

    def weighed(self) -> list[Weighed]:
        return list(map(self._weigh, self.pictures))

    def _weigh(self, picture: CandidateGroup) -> Weighed:
        reasons = _weighed(self.markup.facts(picture))
        by_markup = chance(sum(reasons.values()))
        is_lead = _is_lead(picture.occurrence, "first in the story" in reasons, by_markup)
        if picture.declarations:
            reasons = _weighed(self.declared.facts(picture, by_markup))
        elif lift := _next_in_line(reasons):
            reasons["next in line"] = lift
        return Weighed(picture, reasons, is_lead)


class Ranking(NamedTuple):
    candidates: list[Candidate]
    rejected: list[Candidate]  # if there is no candidate, the best picture that scored too little
    default_card: str | None  # a declared picture that may be the site's


def rank(
    tree: LexborHTMLParser, page: Metadata, layout: Layout, fields: TextFields, options: ReadOptions
) -> Ranking:
    ranking = _rank(tree, page, Finds(layout, {}, []), fields, options)
    if not options.prefer and _is_enough(ranking.candidates or ranking.rejected, tree):
        return ranking
    finds = search_deeper(tree, page, layout, fields, options.svg_and_videos)
    return _rank(tree, page, finds, fields, options) if finds else ranking


def _is_enough(found: list[Candidate], tree: LexborHTMLParser) -> bool:
    if not found or found[0].score < GOOD:
        return False
    # A lone declared picture may prove dead or the site's, and a post may then be just its video.
    return found[0].lead or len(found) > 1 or b"/embed/" not in tree.raw_html


def _rank(
    tree: LexborHTMLParser, page: Metadata, finds: Finds, fields: TextFields, options: ReadOptions
) -> Ranking:
    svg = options.svg_and_videos
    selected = matching(tree, options.selector) if options.selector else []
    preferred = matching_or_inside(tree, options.prefer)
    asks_more = options.query or options.exclude or options.min_score < DEFAULT_MIN_SCORE
    chosen = selected + preferred
    wanted = chosen if chosen or asks_more else None
    weighed = survey(tree, page, finds, fields, wanted, svg).weighed()
    if weighed and DOUBTED in weighed[0].reasons:  # the first declared
        weighed = survey(tree, page, finds, fields, wanted, svg, trusting=False).weighed()
    cards = (each for each in weighed if stands_for_site(each.reasons) and not each.is_lead)
    default_card = next((card.picture.declarations[0].variant.url for card in cards), None)
    excluded, preferred_keys, selected_keys = (
        picture_keys(nodes, page.base, finds.elements)
        for nodes in (matching_or_inside(tree, options.exclude), preferred, selected)
    )
    query = words(options.query[:1000]) if options.query else set()
    query = telling(query) or query

    ranked = []
    for picture, reasons, is_lead in weighed:
        key = picture.identity.key
        if key in excluded or (options.selector and key not in selected_keys):
            continue
        if key in preferred_keys:
            reasons["preferred by a rule"] = PREFERRED
        if options.selector:
            reasons["selected"] = SELECTED
        if query and (match := _match(query, picture)) >= LEAST_MATCH:
            reasons["matches the query"] = QUERY * (1 + match)
        ranked.append((sum(reasons.values()), picture, reasons, is_lead))
    ranked.sort(key=lambda entry: -entry[0])

    candidates: list[Candidate] = []
    for total, picture, reasons, is_lead in ranked:
        worthy = chance(total) >= options.min_score
        if len(candidates) >= options.limit or (candidates and not worthy):
            break
        # Behind a sure favourite a picture is seldom fetched, so its best size matters little.
        brief = candidates[0].score > _SURE if candidates else not worthy
        if variants := picture.addresses(page.base, options, brief):
            candidate = picture.candidate(variants, chance(total))
            candidate.reasons = {name: round(x, 3) for name, x in reasons.items() if x}
            candidate.lead = is_lead
            if not worthy:
                return Ranking([], [candidate], default_card)
            candidates.append(candidate)
    return Ranking(candidates, [], default_card)


def survey(
    tree: LexborHTMLParser,
    page: Metadata,
    finds: Finds,
    fields: TextFields,
    chosen: Iterable[LexborNode] | None,
    svg: bool = True,
    trusting: bool = True,
) -> Survey:
    """The likely pictures or, given the elements that the user has `chosen`, every one.

    Few are likely when the page declares one for sharing, and we are `trusting` it.
    """
    links = Links(page.url, page.base, fields.canonical_url)
    subject = PageSubject(fields, links.host)
    layout = finds.layout
    search = Search(layout, OccurrenceReader(layout, links, subject, finds.elements, svg))
    declared = [*declarations(page, layout, svg), *finds.hints]
    has_favourite = trusting and any(each.source in FOR_SHARING for each in declared)
    if chosen is not None:
        occurrences = search.everywhere(chosen)
    else:
        names = list({each.identity.name for each in declared if each.first} - {""})
        occurrences = search.near_headline(FOR_RUNNERS_UP if has_favourite else FOR_A_WINNER, names)
    pictures = gather(declared, occurrences)
    singled_out = {} if has_favourite else emphasis(tree, pictures, links)
    markup = MarkupEvidence(pictures, layout, subject, bool(fields.published_at), singled_out)
    return Survey(pictures, markup, DeclaredEvidence(page, subject, links.is_home))


def _is_lead(occurrence: Occurrence | None, is_first: bool, by_markup: float) -> bool:
    """Whether the page shows it as the picture of its own story or product."""
    if occurrence is None or not occurrence.plausible:
        return False
    roles = occurrence.context.roles
    if occurrence.outside and (roles & v.HEADER or not roles & _MARKED):
        return False
    return by_markup >= _LEADS or (is_first and occurrence.prose <= _OPENING)


def _next_in_line(reasons: Facts) -> float:
    """What keeps a picture just above the default threshold if only its turn holds it back.

    The first pictures of a story may prove dead, tiny or blank, and then the next one leads.
    """
    turn = reasons.get("pictures before it", 0)
    if not 0 < turn / WEIGHTS["pictures before it"] < 0.99:  # up to six
        return 0
    total = sum(reasons.values())
    if_first = total - turn - reasons.get("follows a picture", 0) + WEIGHTS["first in the story"]
    floor = _THRESHOLD + 0.2 + total / 50  # which keeps them in order
    return max(0, floor - total) if if_first > _THRESHOLD + 1 else 0


def _weighed(facts: Facts) -> Facts:
    return {name: WEIGHTS[name] * amount for name, amount in facts.items()}


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))


def _match(query: set[str], picture: CandidateGroup) -> float:
    """The share of the query's letters that lie in words which describe the picture."""
    occurrence = picture.occurrence
    if occurrence and not picture.declarations:
        roles = occurrence.context.roles | (v.LOGO if occurrence.link == "home" else 0)
        if roles & _NOT_THE_PAGES & ~v.meaning(" ".join(query)):
            return 0
    return sum(map(len, query & words(picture.description()))) / sum(map(len, query))
