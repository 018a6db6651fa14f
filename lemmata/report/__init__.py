"""Results as what an author attaches to a paper: a page, LaTeX, JSON and certificates."""

from lemmata.report.results_format import FORMAT, ReportError, load
from lemmata.report.writer import write

__all__ = ["FORMAT", "ReportError", "load", "write"]
