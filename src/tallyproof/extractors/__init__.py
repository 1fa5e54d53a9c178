"""The extractor contract, and one module for each kind of extractor."""
