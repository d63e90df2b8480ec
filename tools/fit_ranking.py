"""Fit the weights of the picture ranking, and measure them on sites that the fit has not seen.

    python tools/fit_ranking.py CORPUS [--write]

CORPUS holds `pages/<id>.html.gz` in UTF-8 and an `index.jsonl` whose rows have `id`, `url`,
`accept_published` (the right addresses; empty when the page has no picture) and
`accept_stripped` (those of them that the markup shows). Nothing is fetched.
"""

import argparse
import gzip
import json
import time
import tomllib
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from selectolax.lexbor import LexborHTMLParser

from pagecover.page.candidates import weights as shipped
from pagecover.page.candidates.evidence import Facts
from pagecover.page.candidates.gathering import CandidateGroup
from pagecover.page.candidates.ranking import chance, survey
from pagecover.page.candidates.trust import DeclaredEvidence
from pagecover.page.model import DEFAULT_MIN_SCORE, ReadOptions
from pagecover.page.parsing import parse
from pagecover.page.reader import read_page, understand

PRIORS = tomllib.loads(Path(__file__).with_name("ranking_priors.toml").read_text())
PULL = 1.5  # towards the priors
FOLDS = 10
OPTIONS = ReadOptions(min_score=DEFAULT_MIN_SCORE, boxes=((150, 150, False),))
Weights = dict[str, float]


@dataclass
class Example:
    picture: CandidateGroup
    shown: Facts
    right: bool
    too_small: bool  # by the size that the page claims, so verification would pass it over


@dataclass
class Page:
    fold: int
    has_picture: bool
    shows_picture: bool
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


def load(row: dict) -> Page:
    body = row["body"]
    metadata, layout, fields = understand(parse(body, None, row["url"]).tree, row["url"])
    pictures, markup, declared = survey(metadata, layout, fields, chosen=[])
    accepted = set(map(comparable, row["accept_published"]))
    examples = []
    for picture in pictures:
        for url, width, height in picture.addresses(metadata.base, OPTIONS)[:1]:
            too_small = min(width or 200, height or 200) < 200
            right = comparable(url) in accepted
            examples.append(Example(picture, markup.facts(picture), right, too_small))
    site = urlsplit(row["url"]).hostname.removeprefix("www.")
    # Blogs on one platform share their markup, so they share a fold.
    labels = site.split(".")
    site = ".".join(labels[-3:] if len(labels[-2]) <= 3 else labels[-2:])
    fold = zlib.crc32(site.encode()) % FOLDS
    return Page(fold, bool(accepted), bool(row["accept_stripped"]), declared, examples)


def fit_group(priors: Weights, known: Weights, pages: list[list[tuple[Facts, bool]]]) -> Weights:
    """Fit the weights in `priors`, so that each score is a chance and a right picture is first."""
    rows = [row for page in pages for row in page]
    x = np.array([[facts.get(name, 0) for name in priors] for facts, _ in rows])
    fixed = np.array([sum(known.get(n, 0) * v for n, v in facts.items()) for facts, _ in rows])
    right = np.array([right for _, right in rows])
    page_of = np.repeat(np.arange(len(pages)), [len(page) for page in pages])
    fitted = x.any(axis=1)
    prior = np.array(list(priors.values()))
    # "None" competes with every page's candidates, and stands at the threshold.
    none = np.exp(logit(DEFAULT_MIN_SCORE))
    none_if_right = none * (np.bincount(page_of, right, len(pages)) == 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        sums = x @ weights + fixed
        odds = np.exp(sums)
        of_all = np.bincount(page_of, odds, len(pages)) + none
        of_right = np.bincount(page_of, odds * right, len(pages)) + none_if_right
        order = np.log(of_all / of_right).sum()
        calibration = ((np.logaddexp(0, sums) - sums * right) * fitted).sum()
        slope = odds / of_all[page_of] - odds * right / of_right[page_of] + expit(sums) - right
        away = weights - prior
        return order + calibration + PULL * away @ away, x.T @ slope + 2 * PULL * away

    best = minimize(loss, prior, jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 2) for name, weight in zip(priors, best, strict=True)}


def fit(pages: list[Page]) -> Weights:
    """First the markup's reasons, with declarations ignored; then those of declarations."""
    markup = [
        [(example.shown, example.right) for example in page.markup_only()]
        for page in pages
        if page.shows_picture or not page.has_picture
    ]
    weights = fit_group(PRIORS["shown"], PRIORS["set"], markup) | PRIORS["set"]
    published = [[(p.facts(each, weights), each.right) for each in p.examples] for p in pages]
    return weights | fit_group(PRIORS["declared"], weights, published)


def pick(scored: list[tuple[float, Example]]) -> Example | None:
    usable = [pair for pair in scored if not pair[1].too_small]
    score, example = max(usable, key=lambda pair: pair[0], default=(-50, None))
    return example if chance(score) >= DEFAULT_MIN_SCORE else None


def report(title: str, pages: list[Page], weights_of_fold: list[Weights]) -> None:
    results: dict[str, list[bool]] = {"as published": [], "markup only": [], "no picture": []}
    chances = []
    for page in pages:
        weights = weights_of_fold[page.fold]
        picked = pick([(total(page.facts(e, weights), weights), e) for e in page.examples])
        if not page.has_picture:
            results["no picture"].append(picked is None)
        else:
            results["as published"].append(bool(picked and picked.right))
        if page.shows_picture or not page.has_picture:
            scored = [(total(each.shown, weights), each) for each in page.markup_only()]
            chances += [(chance(score), each.right) for score, each in scored]
            if page.shows_picture:
                picked = pick(scored)
                results["markup only"].append(bool(picked and picked.right))
        declared = [each for each in page.examples if each.picture.declarations]
        chances += [(chance(total(page.facts(e, weights), weights)), e.right) for e in declared]
    print(title, *(f"{name} {np.mean(r):.1%} of {len(r)};" for name, r in results.items()))
    score, right = np.array(chances).T
    for low, high in ((0, 0.1), (0.1, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1)):
        band = (score > low) & (score <= high)
        print(f"  scores {low} to {high}: {right[band].mean():.1%} right of {band.sum()}")


def report_speed(rows: list[dict]) -> None:
    steps = {
        "Parsing alone": lambda row: LexborHTMLParser(row["body"]),
        "Reading": lambda row: read_page(row["body"], None, row["url"], OPTIONS),
    }
    for name, step in steps.items():
        times = []
        for row in rows:
            start = time.thread_time()
            step(row)
            times.append(1000 * (time.thread_time() - start))
        print(f"{name}: median {np.median(times):.2f} ms of CPU, mean {np.mean(times):.2f} ms")


def write(weights: Weights) -> None:
    lines = "".join(f"    {json.dumps(name)}: {weight},\n" for name, weight in weights.items())
    header = '"""What each reason is worth, in log-odds. Written by tools/fit_ranking.py."""'
    Path(shipped.__file__).write_text(f"{header}\n\nWEIGHTS = {{\n{lines}}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    args = parser.parse_args()
    rows = list(map(json.loads, (args.corpus / "index.jsonl").read_text().splitlines()))
    for row in rows:
        row["body"] = gzip.decompress((args.corpus / "pages" / f"{row['id']}.html.gz").read_bytes())
    report_speed(rows)
    pages = list(map(load, rows))
    weights = fit(pages)
    report("Fitted:", pages, [weights] * FOLDS)
    held_out = [fit([page for page in pages if page.fold != fold]) for fold in range(FOLDS)]
    report("Cross-validated by site:", pages, held_out)
    if args.write:
        write(weights)


if __name__ == "__main__":
    main()
