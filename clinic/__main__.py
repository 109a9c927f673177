"""The entry point of the `clinic` command."""


def main() -> None:
    from clinic.cli import clinic

    clinic(prog_name="clinic")


if __name__ == "__main__":
    main()
