"""Results as JSON that any parser accepts."""

import json
import math
from collections.abc import Mapping
from typing import Any

from evoboard_sim.io.options import plain


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(fields: Mapping[str, Any], indent: int | None = None) -> str:
    """JSON has no infinity, so the worst score is null."""
    return json.dumps(_finite(plain(fields)), indent=indent)
