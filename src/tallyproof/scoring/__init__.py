"""Answers into verdicts and metrics. Pure: no files, no clock."""
