"""The texts of a few outputs that the results name."""

from collections.abc import Collection

from annotation.models import Output, Study


def find_outputs(
    study: Study, wanted: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Output]:
    """Look outputs up by item id and system, with their items. Those not stored are left out."""
    stored = Output.objects.filter(
        item__study=study,
        item__key__in={item for item, _ in wanted},
        system__name__in={system for _, system in wanted},
    ).select_related("item", "system")
    return {(output.item.key, output.system.name): output for output in stored}
