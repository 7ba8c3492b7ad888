"""The metrics that a researcher can choose from."""

import logging
from dataclasses import dataclass

from annotation.metrics import list_metrics, load_metric

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Offer:
    name: str
    summary: str
    slow: bool
    needs_reference: bool
    needs_source: bool
    options: dict[str, object]
    """Each option with its default."""


def list_offers() -> list[Offer]:
    offers = []
    for name in list_metrics():
        try:
            kind = load_metric(name)
        except (ImportError, AttributeError):
            # Another package's broken metric must not take the rest with it.
            _log.exception("The metric %s could not be loaded.", name)
            continue
        options: dict[str, object] = {
            key: None if field.is_required() else field.get_default(call_default_factory=True)
            for key, field in kind.model_fields.items()
        }
        offers.append(
            Offer(name, kind.summary, kind.slow, kind.needs_reference, kind.needs_source, options)
        )
    return offers
