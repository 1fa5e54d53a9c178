"""Answers into verdicts and metrics. Pure: no files, no clock."""

# Raise it whenever the same answers could get another verdict: baselines are matched on it.
SCORING_VERSION = 1
