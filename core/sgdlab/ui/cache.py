"""The cache that all users share."""

from sgdlab.jobs.cache import Cache
from sgdlab.ui.limits import LIMITS, MEGABYTE

CACHE = Cache(LIMITS.cache_mb * MEGABYTE)
