"""Gather what a page declares and shows into one record for each picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pagecover.page import vocabulary as v
from pagecover.page.candidates.addresses import Identity, size_in
from pagecover.page.candidates.declarations import HINTS, Declaration
from pagecover.page.candidates.occurrences import Occurrence
from pagecover.page.candidates.variants import distinct, in_order, resolved
from pagecover.page.model import Candidate, ReadOptions, Variant
from pagecover.page.text import without_tags


@dataclass(slots=True)
class CandidateGroup:
    identity: Identity
    declarations: list[Declaration] = field(default_factory=list)
    hints: list[Declaration] = field(default_factory=list)
    occurrences: list[Occurrence] = field(default_factory=list)
    # The one that speaks for the picture: a lead picture may return as a thumbnail.
    occurrence: Occurrence | None = None

    def add(self, occurrence: Occurrence) -> None:
        self.occurrences.append(occurrence)
        if self.occurrence is None or _standing(occurrence) > _standing(self.occurrence):
            self.occurrence = occurrence

    def _variants(self, densest_first: bool, brief: bool) -> Iterator[Variant]:
        for declaration in self.declarations:
            yield declaration.variant
        for occurrence in self.occurrences[: 2 if brief else 3]:
            yield from occurrence.element.variants(densest_first, brief)
        if (shown := self.occurrence) and shown.enlarged:
            yield Variant(shown.enlarged, *size_in(shown.enlarged))
        if not self.occurrences:
            yield from (hint.variant for hint in self.hints)

    def addresses(self, base: str, options: ReadOptions, brief: bool = False) -> list[Variant]:
        """Absolute, and in the order in which to try them. `brief` looks at fewer sizes."""
        brief = brief and not options.every_size
        variants = distinct(self._variants(not options.boxes, brief))
        if len(variants) > 1:
            variants = in_order(variants, self._ratio(), options)
        return resolved(variants, base, options.encoding, 2 if brief else options.variants)

    def _ratio(self) -> float | None:
        """Width over height, as the page presents the picture."""
        occurrence = self.occurrence
        if occurrence and occurrence.plausible and occurrence.width and occurrence.height:
            return occurrence.width / occurrence.height
        sizes = (declaration.variant[1:] for declaration in self.declarations)
        return next((width / height for width, height in sizes if width and height), None)

    def description(self) -> str:
        """All that the page says of the picture: file name, alternative text and caption."""
        texts = [self.identity.name, *(declaration.alt for declaration in self.declarations)]
        for occurrence in self.occurrences[:4]:
            element = occurrence.element
            texts += [element.attributes.get("alt"), element.attributes.get("title")]
            texts.append(element.caption())
        return " ".join(text[:500] for text in texts if isinstance(text, str))

    def candidate(self, variants: list[Variant], score: float) -> Candidate:
        occurrence = self.occurrence
        if occurrence:
            found = occurrence.element.candidate(variants, score)
        else:
            found = Candidate(variants, [*self.declarations, *self.hints][0].source, score)
        if self.declarations:
            found.source, found.declared = self.declarations[0].source, True
            alts = (without_tags(declaration.alt) for declaration in self.declarations)
            found.alt = found.alt or next(filter(None, alts), None)
        return found


def _standing(occurrence: Occurrence) -> tuple[bool, bool]:
    return occurrence.plausible, not occurrence.context.roles & v.THUMBNAIL


def gather(
    declared: Iterable[Declaration], occurrences: Iterable[Occurrence]
) -> list[CandidateGroup]:
    pictures: dict[str, CandidateGroup] = {}

    def picture(identity: Identity) -> CandidateGroup:
        if identity.key not in pictures:
            pictures[identity.key] = CandidateGroup(identity)
        return pictures[identity.key]

    for declaration in declared:
        found = picture(declaration.identity)
        (found.hints if declaration.source in HINTS else found.declarations).append(declaration)
    for occurrence in occurrences:
        picture(occurrence.element.identity).add(occurrence)
    return list(pictures.values())
