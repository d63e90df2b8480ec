"""One page and what is remembered of its URL in; one outcome and what to remember next out."""

from pagecover.pipeline.changes import Job
from pagecover.pipeline.flow import Pipeline
from pagecover.pipeline.result import Result

__all__ = ["Job", "Pipeline", "Result"]
