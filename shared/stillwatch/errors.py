"""The errors that Stillwatch raises on purpose. Each message is one line that names the cause and the fix."""


class StillwatchError(Exception):
    """The base class. The commands print it without a traceback."""

    exit_status = 1


class SettingsError(StillwatchError, ValueError):
    """A setting or parameter is unknown or out of range."""


class NameConflictError(SettingsError):
    """Another camera has this one's name."""

    exit_status = 78  # EX_CONFIG. systemd does not restart it: each try would overwrite the other camera's topics


class ImageError(StillwatchError, ValueError):
    """An array has the wrong type, shape or content."""


class SourceError(StillwatchError):
    """A camera, video or stream cannot be opened or read."""


class BrokerError(StillwatchError):
    """The MQTT broker refuses us, and trying again will not help."""


class MessageError(StillwatchError, ValueError):
    """An MQTT message breaks the protocol or its limits."""


class StorageError(StillwatchError):
    """A database, journal or saved model cannot be opened or written."""


class NewerMessageError(MessageError):
    """An MQTT message comes from a later version of the protocol."""


class TuningError(StillwatchError):
    """The log holds too little evidence to tune by."""


class NoReplyError(StillwatchError):
    """A camera cannot be reached, or did not answer a command in time."""


class PictureError(MessageError):
    """What was sent as a picture is not one, or is too large to decode safely."""


class ServiceError(StillwatchError):
    """A systemd service cannot be installed, started or removed."""
