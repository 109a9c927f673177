import click


@click.command()
@click.option("--format", "format_", type=click.Choice(["json"]), default="json")
def demo(format_: str) -> None:
    """Show a report on a made-up month of work. None of your own logs or settings are read."""
    import msgspec

    from clinic.verify.demo import demo_report

    click.echo(msgspec.json.encode(demo_report()))
