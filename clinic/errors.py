"""The one exception that clinic raises on purpose."""


class ClinicError(Exception):
    """The call could not be carried out. The message tells the user why."""
