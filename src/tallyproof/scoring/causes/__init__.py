"""Why a value is wrong: faulty readers replayed on the printed string, and the page's other values."""

from tallyproof.scoring.causes.attach import attach_causes
from tallyproof.scoring.causes.table import CAUSES, Cause

__all__ = ["CAUSES", "Cause", "attach_causes"]
