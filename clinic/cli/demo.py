import click

from clinic.cli.output import Output, deliver, output_options
from clinic.i18n import current_language


@click.command()
@output_options
def demo(output: Output) -> None:
    """Show a report on a made-up month of work. None of your own logs or settings are read."""
    from clinic.verify.demo import demo_report

    deliver(lambda: demo_report(current_language(), titles=output.titles), output)
