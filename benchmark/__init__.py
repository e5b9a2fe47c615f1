"""Data sets, splits, metrics, the job graph, reports and the command line."""
