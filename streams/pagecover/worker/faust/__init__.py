"""The only place that imports Faust."""
