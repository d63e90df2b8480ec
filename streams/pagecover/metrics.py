"""The pipeline's Prometheus metrics, each declared once."""

from prometheus_client import Counter, Histogram

OUTCOMES = Counter(
    "pagecover_outcomes",
    "Documents by their change, and skips by their reason.",
    ["outcome", "reason"],
)
PICTURES = Counter("pagecover_pictures", "Documents by their image_status.", ["status"])
STAGE_SECONDS = Histogram(
    "pagecover_stage_seconds",
    "Time in one stage (read, fetch, scale or store), waits included.",
    ["stage"],
    buckets=(0.005, 0.02, 0.1, 0.5, 2, 10, 60),
)
FETCHES = Counter(
    "pagecover_fetches", "Pictures asked for: ok, not-modified, or why they failed.", ["result"]
)
CACHE = Counter("pagecover_cache_lookups", "Look-ups in the image cache: hit or miss.", ["result"])
UNREADABLE_PAGES = Counter(
    "pagecover_unreadable_pages", "Attempts to read a page that went past the sandbox's limits."
)
STORE_ERRORS = Counter("pagecover_store_errors", "Failed requests to the object store.")
NOT_CONTENT = Counter(
    "pagecover_not_content", "Fetches that were skipped as a wall or an error, by kind.", ["kind"]
)
PICTURES_LOST = Counter(
    "pagecover_pictures_lost", "Pages that had a picture and now have none, by cause.", ["cause"]
)
PARKED = Counter("pagecover_parked", "Documents sent while their picture waits for its host.")
RETRIES = Counter(
    "pagecover_retries", "Tries with no new event: settled, failed again, or waiting.", ["result"]
)
