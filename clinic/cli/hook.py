import click


@click.command()
def hook() -> None:
    """Hand the agent the lessons that match its next tool call.

    The harness runs this, with the call as JSON on standard input. `clinic install hook` sets that
    up. It never blocks or approves a call.
    """
    from clinic.lessons.hook import run

    run()
