"""The only place that imports Faust, or uses private parts of it or of aiokafka."""
