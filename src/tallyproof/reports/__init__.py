"""Judged runs as text and pages. Sections say each thing once; a format only lays them out."""
