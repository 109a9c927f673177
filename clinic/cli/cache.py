import click

from clinic.i18n import _


@click.command()
@click.option("--clear", is_flag=True, help="Delete it; the next report reads every log again.")
def cache(clear: bool) -> None:
    """Inspect or delete the cache of logs that were read before."""
    from clinic.stores import cache as store

    path = store.location()
    if clear:
        store.clear()
        click.echo(_("Deleted the cache."))
    else:
        size = path.stat().st_size if path.exists() else 0
        click.echo(
            _(
                "{path}: {size:.1f} MiB of at most {most} MiB",
                path=path,
                size=size / 2**20,
                most=store.MAX_BYTES >> 20,
            )
        )
