"""The worker's own Prometheus metrics. The pipeline's are in `pagecover.metrics`."""

from prometheus_client import Counter, Gauge

DEAD_LETTERS = Counter("pagecover_dead_letters", "Records sent to the dead-letter topic.")
FORWARDED = Counter("pagecover_forwarded", "Records passed on to the worker that owns their URL.")
REBALANCES = Counter("pagecover_rebalances", "Times that this worker was given its partitions.")
RECOVERED_ROWS = Counter("pagecover_recovered_rows", "Rows copied from the changelog to the disk.")
PAGES_IN_FLIGHT = Gauge("pagecover_pages_in_flight", "Fetched records that have no outcome yet.")
BYTES_IN_FLIGHT = Gauge("pagecover_bytes_in_flight", "Bytes of records that wait to be read.")
LAG = Gauge(
    "pagecover_lag",
    "Records without an outcome in one of this worker's partitions.",
    ["topic", "partition"],
)
OWED = Gauge(
    "pagecover_owed_pictures",
    "Pages whose picture is waiting for its host, or has failed and will be retried.",
    ["state"],
)
DUE_URLS = Counter("pagecover_due_urls", "URLs sent to the due topic.")
