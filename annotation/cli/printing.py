"""Results for a terminal."""

import json
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the whole results document as JSON.")]


def warn(*warnings: str) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {_clean(warning)}", err=True)


def print_results(document: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(document, indent=2))
        return

    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{document['judgments']:,} judgments counted, {document['excluded']:,} excluded")
    for question, results in document["questions"].items():
        pairwise = results["kind"] == "pairwise"
        figure, style = ("win_rate", ".1%") if pairwise else ("mean", ".2f")
        table = Table("System", "Win rate" if pairwise else "Mean", "95% interval", box=None)
        for name, system in results["systems"].items():
            value, low, high = (
                _show(system[figure][end], style) for end in ["value", "low", "high"]
            )
            table.add_row(_clean(name), value, f"{low} to {high}")
        console.print(f"\n{_clean(question)} ({results['kind']})", style="bold")
        console.print(_clean(results["verdict"]["text"]), table, results["agreement"]["text"])
        warn(*results["warnings"])


def _show(number: float | None, style: str) -> str:
    return "–" if number is None else format(number, style)


def _clean(text: str) -> str:
    """Names come from files, and must not be able to send escape codes to the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)
