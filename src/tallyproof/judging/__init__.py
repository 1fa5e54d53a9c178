"""Verdicts into gates, findings and comparisons. Pure: no files, no clock."""
