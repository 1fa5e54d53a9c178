"""The content of the reports: one function for each section, whatever the format."""
