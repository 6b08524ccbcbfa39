"""The one exception that is the user's to mend."""


class UserError(ValueError):
    """A mistake in the settings or the data. The message names the cause and the cure."""


class OutOfMemory(UserError):
    """The work does not fit in the memory of the host or of the card."""
