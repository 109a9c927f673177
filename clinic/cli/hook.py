import click


@click.command()
def hook() -> None:
    """Hand the agent the lessons that match its next tool call.

    The harness runs this, with the call as JSON on standard input. Once a lesson has anchors,
    `clinic report` offers a prescription that installs it. It never blocks or approves a call.
    """
    from clinic.lessons.hook import run

    run()
