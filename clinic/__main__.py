"""The entry point of the `clinic` command."""

import atexit
import gc
import os
import sys


def main() -> None:
    # A run makes many objects and few cycles, so the usual collections mostly find nothing.
    gc.set_threshold(700_000, 2)
    atexit.register(gc.freeze)  # nor is there any use in one at the end
    arguments = sys.argv[1:]
    if arguments[:1] in (["hook"], ["statusline"]) and {"-h", "--help"}.isdisjoint(arguments):
        _answer_the_harness(*arguments)
        os._exit(0)  # it is waiting, and an orderly shutdown has nothing to save
    from clinic.cli import clinic
    from clinic.invocation import note_start

    note_start(sys.argv[0])
    clinic(prog_name="clinic")


def _answer_the_harness(command: str, *arguments: str) -> None:
    # Click is slow to import, and ends a usage error with 2, by which a hook blocks a call.
    if command == "hook":
        from clinic.lessons import hook

        hook.run()
    else:
        from clinic.statusline.command import run

        run(arguments)


if __name__ == "__main__":
    main()
