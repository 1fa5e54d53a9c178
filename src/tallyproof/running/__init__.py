"""Calls to extractors: preflight, workers, the journal and the run folder."""
