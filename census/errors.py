"""The errors that users see. Each message names the file or value, and the cause."""


class CensusError(Exception):
    """Something that the user can put right."""

    exit_code = 1


class UsageError(CensusError):
    """A wrong call: nothing was read or changed."""

    exit_code = 2


class UnreadableScanError(CensusError):
    """A file that does not decode as an image."""


class TableError(UsageError):
    """A CSV or TOML file that cannot be understood."""
