"""Fit the weights of the picture ranking, and measure them on sites that the fit has not seen.

    python tools/fit_ranking.py CORPUS... [--write]

A CORPUS holds `pages/<id>.html.gz` in UTF-8 and an `index.jsonl` whose rows have `id` and `url`.
A labelled row also has `accept_published` (the right addresses) and `accept_stripped` (those of
them that the markup shows), or else `no_picture`. It may have `none_is_right_too`, and
`site_pictures` (the site's logos and default cards). A page without labels counts if it shows the
picture that it declares: it then teaches what a lead picture looks like. Nothing is fetched.
"""

import argparse
import gzip
import json
import tomllib
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, logit

from pagecover.page.candidates import weights as shipped
from pagecover.page.candidates.deep_search import Finds, search_deeper
from pagecover.page.candidates.evidence import Facts
from pagecover.page.candidates.gathering import CandidateGroup
from pagecover.page.candidates.ranking import GOOD, chance, survey
from pagecover.page.candidates.trust import DOUBTED, DeclaredEvidence
from pagecover.page.model import DEFAULT_MIN_SCORE, ReadOptions
from pagecover.page.parsing import parse
from pagecover.page.reader import understand

PRIORS = tomllib.loads(Path(__file__).with_name("ranking_priors.toml").read_text())
PULL = 1.0  # towards the priors
FOLDS = 10
OPTIONS = ReadOptions(min_score=DEFAULT_MIN_SCORE, boxes=((150, 150, False),))
Weights = dict[str, float]


@dataclass
class Example:
    picture: CandidateGroup
    shown: Facts
    right: bool
    too_small: bool  # by the size that the page claims, so verification would pass it over
    is_the_sites: bool


@dataclass
class Page:
    corpus: str
    fold: int
    is_labelled: bool
    has_picture: bool
    shows_picture: bool
    none_is_right: bool
    declared: DeclaredEvidence
    examples: list[Example]

    def markup_only(self) -> list[Example]:
        """The candidates that are left when all declarations are ignored."""
        return [each for each in self.examples if each.picture.occurrences or each.picture.hints]

    def facts(self, example: Example, weights: Weights) -> Facts:
        if not example.picture.declarations:
            return example.shown
        return self.declared.facts(example.picture, chance(total(example.shown, weights)))


def total(facts: Facts, weights: Weights) -> float:
    return sum(weights[name] * value for name, value in facts.items())


def comparable(url: str) -> str:
    return unquote(url.partition("//")[2])


def read_rows(corpora: list[Path]) -> list[dict]:
    """A page that several corpora list may be stored in any one of them."""
    files = {path.name: path for corpus in corpora for path in (corpus / "pages").iterdir()}
    return [
        row | {"corpus": corpus.name, "file": files[f"{row['id']}.html.gz"]}
        for corpus in corpora
        for row in map(json.loads, (corpus / "index.jsonl").read_text().splitlines())
    ]


def load(row: dict) -> Page | None:
    """None if the page has no clear answer."""
    tree = parse(gzip.decompress(row["file"].read_bytes()), None, row["url"]).tree
    metadata, layout, fields = understand(tree, row["url"])
    look = partial(survey, tree, metadata, fields=fields, chosen=[], trusting=False)
    pictures, markup, declared = look(Finds(layout, {}, []))
    shown = filter(None, map(markup.facts, pictures))
    if all(chance(total(facts, shipped.WEIGHTS)) < GOOD for facts in shown) and (
        finds := search_deeper(tree, metadata, layout, fields, videos=True)
    ):
        pictures, markup, declared = look(finds)
    accepted = set(map(comparable, row.get("accept_published", ())))
    of_the_site = set(map(comparable, row.get("site_pictures", ())))
    is_labelled = "accept_published" in row
    examples = []
    for picture in pictures:
        for url, width, height in picture.addresses(metadata.base, OPTIONS)[:1]:
            too_small = min(width or 200, height or 200) < 200
            right = comparable(url) in accepted if is_labelled else labels_itself(picture, declared)
            is_the_sites = comparable(url) in of_the_site
            examples.append(Example(picture, markup.facts(picture), right, too_small, is_the_sites))
    if is_labelled:
        has_picture, shows_picture = bool(accepted), bool(row["accept_stripped"])
    else:
        has_picture = shows_picture = any(each.right for each in examples)
    if not (has_picture or row.get("no_picture")):
        return None
    none_is_right = not has_picture or row.get("none_is_right_too", False)
    answers = (is_labelled, has_picture, shows_picture, none_is_right)
    return Page(row["corpus"], fold_of(row["url"]), *answers, declared, examples)


def labels_itself(picture: CandidateGroup, declared: DeclaredEvidence) -> bool:
    """Whether it is shown, and is the first og:image, and nothing says that it is the site's."""
    is_first = any(each.first and each.source == "og:image" for each in picture.declarations)
    return is_first and bool(picture.occurrences) and DOUBTED not in declared.facts(picture, 0)


def fold_of(url: str) -> int:
    """Blogs on one platform share their markup, so they share a fold."""
    labels = urlsplit(url).hostname.removeprefix("www.").split(".")
    site = ".".join(labels[-3:] if len(labels[-2]) <= 3 else labels[-2:])
    return zlib.crc32(site.encode()) % FOLDS


def fit_group(
    priors: Weights, known: Weights, pages: list[tuple[Page, list[tuple[Facts, bool]]]]
) -> Weights:
    """Fit the weights in `priors`, so that each score is a chance and a right picture is first."""
    rows = [row for _, examples in pages for row in examples]
    column = {name: place for place, name in enumerate(priors | known)}
    cells = [(v, r, column[name]) for r, (facts, _) in enumerate(rows) for name, v in facts.items()]
    values, *places = zip(*cells, strict=True)
    table = csr_array((values, places), shape=(len(rows), len(column)), dtype=float)
    x, fixed = table[:, : len(priors)], table[:, len(priors) :] @ np.array([*known.values()])
    right = np.array([right for _, right in rows])
    page_of = np.repeat(np.arange(len(pages)), [len(examples) for _, examples in pages])
    prior = np.array(list(priors.values()))
    # "None" competes with every page's candidates, and stands at the threshold.
    none = np.exp(logit(DEFAULT_MIN_SCORE))
    lacks_right = np.bincount(page_of, right, len(pages)) == 0
    none_if_right = none * (lacks_right | [page.none_is_right for page, _ in pages])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        sums = x @ weights + fixed
        odds = np.exp(sums)
        of_all = np.bincount(page_of, odds, len(pages)) + none
        of_right = np.bincount(page_of, odds * right, len(pages)) + none_if_right
        order = np.log(of_all / of_right).sum()
        calibration = (np.logaddexp(0, sums) - sums * right).sum()
        slope = odds / of_all[page_of] - odds * right / of_right[page_of] + expit(sums) - right
        away = weights - prior
        return order + calibration + PULL * away @ away, x.T @ slope + 2 * PULL * away

    # People read the reasons, so one that speaks against a picture may not come to speak for it.
    bounds = [(0, None) if weight > 0 else (None, 0) for weight in prior]
    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(priors, best, strict=True)}


def fit_markup(pages: list[Page]) -> Weights:
    """The markup's reasons, with declarations ignored."""
    markup = [
        (page, [(example.shown, example.right) for example in page.markup_only()])
        for page in pages
        if page.shows_picture or not page.has_picture
    ]
    return fit_group(PRIORS["shown"], PRIORS["set"], markup) | PRIORS["set"]


def fit(pages: list[Page]) -> Weights:
    weights = fit_markup(pages)
    published = []
    for page in filter(lambda page: page.is_labelled, pages):
        known = ((page.facts(each, weights), each) for each in page.examples)
        # A default card with no sign of being one is left to site memory. It would only teach
        # the fit to distrust every declaration.
        kept = [(f, each.right) for f, each in known if DOUBTED in f or not each.is_the_sites]
        published.append((page, kept))
    return weights | fit_group(PRIORS["declared"], weights, published)


def pick(scored: list[tuple[float, Example]]) -> Example | None:
    usable = [pair for pair in scored if not pair[1].too_small]
    score, example = max(usable, key=lambda pair: pair[0], default=(-50, None))
    return example if chance(score) >= DEFAULT_MIN_SCORE else None


def is_right(page: Page, scored: list[tuple[float, Example]]) -> bool:
    picked = pick(scored)
    return picked.right if picked else page.none_is_right


def report(title: str, pages: list[Page], weights_of_fold: list[Weights]) -> None:
    results: dict[tuple[str, str], list[bool]] = defaultdict(list)
    chances = []
    for page in pages:
        weights = weights_of_fold[page.fold]
        if page.is_labelled:
            scored = [(total(page.facts(e, weights), weights), e) for e in page.examples]
            question = "as published" if page.has_picture else "no picture"
            results[page.corpus, question].append(is_right(page, scored))
            chances += [(chance(score), e.right) for score, e in scored if e.picture.declarations]
        if page.shows_picture or not page.has_picture:
            scored = [(total(each.shown, weights), each) for each in page.markup_only()]
            chances += [(chance(score), each.right) for score, each in scored]
            if page.shows_picture:
                results[page.corpus, "markup only"].append(is_right(page, scored))
    print(title)
    for (corpus, question), answers in sorted(results.items()):
        print(f"  {corpus}, {question}: {np.mean(answers):.1%} right of {len(answers)}")
    score, right = np.array(chances).T
    for low, high in ((0, 0.1), (0.1, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1)):
        band = (score > low) & (score <= high)
        print(f"  scores {low} to {high}: {right[band].mean():.1%} right of {band.sum()}")


def write(weights: Weights) -> None:
    lines = "".join(f"    {json.dumps(name)}: {weight},\n" for name, weight in weights.items())
    header = '"""What each reason is worth, in log-odds. Written by tools/fit_ranking.py."""'
    Path(shipped.__file__).write_text(f"{header}\n\nWEIGHTS = {{\n{lines}}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    args = parser.parse_args()
    pages = list(filter(None, map(load, read_rows(args.corpus))))
    weights = fit(pages)
    report("Fitted:", pages, [weights] * FOLDS)
    held_out = [fit([page for page in pages if page.fold != fold]) for fold in range(FOLDS)]
    report("Cross-validated by site:", pages, held_out)
    if args.write:
        write(weights)


if __name__ == "__main__":
    main()
