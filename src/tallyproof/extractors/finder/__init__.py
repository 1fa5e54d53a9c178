"""The caption finder: from lines of text to fields, by the locale profiles' captions alone."""

from tallyproof.extractors.finder.fields import CaptionFinder

__all__ = ["CaptionFinder"]
