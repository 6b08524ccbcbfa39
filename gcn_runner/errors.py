"""The one exception that is the user's to mend."""


class UserError(ValueError):
    """A mistake in the settings or the data. The message names the cause and the cure."""
