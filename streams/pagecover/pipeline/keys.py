"""Hashes of the settings that a remembered picture depends on.

They cover listed values, never a whole model, so that a new setting does not move them.
"""

import orjson

from pagecover.images.renditions import Destination, needed_boxes
from pagecover.pipeline.resources import Resources
from pagecover.record import NotSearched, Record, digest

_RULE_KEYS = {"prefer", "exclude", "exclude_urls"}
# What the one hash of record format 1 covered.
_FORMAT_1_KEYS = {
    *("norconex_class", "strategy", "page_content_type_pattern", "dom_selector", "min_dimensions"),
    *("min_score", "storages", "scale_dimensions", "scale_stretch", "scale_quality"),
    *("image_format", "storage_disk_dir", "storage_disk_structure", "storage_url_field"),
    *("storage_inline_field", "storage_disk_field", "renditions", "placeholder", "runners_up"),
    *("sites", "scoring", "scoring_mode"),
}


class Keys:
    def __init__(self, resources: Resources, destination: Destination) -> None:
        config, image = resources.config, resources.config.featured_image
        self._rules, self._rendition = resources.reader.rules, resources.storages.key
        ranking = (
            *(image.strategy, image.dom_selector, image.min_dimensions, image.min_score),
            *(image.runners_up, image.scoring, image.scoring_mode, image.obey_robots),
            *(image.page_content_type_pattern, config.fetch.robots_for_pictures),
            [(box.size, box.fit) for box in needed_boxes(image)],  # they decide between variants
        )
        self._ranking = digest(orjson.dumps(ranking, default=tuple))
        self._format_1 = image.model_dump_json(include=_FORMAT_1_KEYS)
        self._folder = str(destination.work_dir.resolve()) if "DISK" in image.storages else None
        in_store = "OBJECT" in image.storages
        self._objects_url = destination.objects.url(destination.prefix) if in_store else None

    def ranking(self, url: str) -> str:
        """Of the site rules, only those for this URL count."""
        rules = self._rules(url)
        said = (rule.model_dump_json(include=_RULE_KEYS, exclude_defaults=True) for rule in rules)
        return digest(self._ranking, *said) if rules else self._ranking

    def upgraded(self, record: Record, url: str) -> Record:
        """With today's keys, if format 1 made its picture under the settings in force."""
        state = record.image
        if isinstance(state, NotSearched) or record.revision:
            return record
        stored, objects_url = state.stored, self._objects_url
        if stored and stored.image.renditions:  # under the `publicUrl` of that time
            objects_url = stored.image.renditions[0].url.rpartition("/")[0]
        if state.basis.ranking_key != digest(self._format_1, self._folder, objects_url):
            return record
        keys = {
            "basis": state.basis.model_copy(update={"ranking_key": self.ranking(url)}),
            "stored": stored and stored.model_copy(update={"rendition_key": self._rendition}),
        }
        return record.model_copy(update={"image": state.model_copy(update=keys)})
