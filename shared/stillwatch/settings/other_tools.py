"""Setting names from motion, Frigate, OpenCV and Home Assistant. They are not aliases: they only improve an error."""

from typing import NamedTuple


class Equivalent(NamedTuple):
    name: str
    note: str = ""
    """How ours differs, so that a value is not copied over in the wrong unit."""


_IN_SECONDS = "It is in seconds, not frames"

_NAMES = {
    Equivalent("least_size", "It is a fraction of the frame, not pixels"): "min_area min_size contour_area",
    Equivalent("least_duration", "It is in seconds"): "min_duration minimum_motion_frames min_initialized",
    Equivalent("quiet_time"): "off_delay mqtt_off_delay event_gap",
    Equivalent("sensitivity", "It runs from 0 to 1, and higher finds more; for an area, use least_size"): (
        "threshold var_threshold varthreshold noise_level"
    ),
    Equivalent("memory", _IN_SECONDS): "history",
    Equivalent("memory", "It is a time in seconds, not a rate"): "learning_rate learningrate frame_alpha",
    Equivalent("components"): "nmixtures n_mixtures",
    Equivalent("initial_variance"): "var_init varinit",
    Equivalent("least_variance"): "var_min varmin min_variance",
    Equivalent("most_variance"): "var_max varmax max_variance",
    Equivalent("zones", "To ignore an area, give its zone kind: ignore"): "mask masks mask_file motion_mask roi",
    Equivalent("points"): "coordinates",
    Equivalent("privacy"): "mask_privacy privacy_mask",
    Equivalent("rate"): "fps framerate frame_rate",
    Equivalent("width", "The height follows from it"): "height resolution",
    Equivalent("rotation"): "rotate",
    Equivalent("flip"): "flip_axis hflip vflip",
    Equivalent("source"): "netcam_url video_device videodevice input inputs",
    Equivalent("clip_source"): "netcam_high_url netcam_highres",
    Equivalent("lead_in", "It is in seconds"): "pre_capture",
    Equivalent("sound"): "audio",
    Equivalent("name"): "camera_name",
    Equivalent("pictures"): "picture_output",
    Equivalent("clips"): "movie_output record",
    Equivalent("state"): "target_dir",
    Equivalent("broker"): "mqtt",
    Equivalent("url", "Write it as mqtt://host:1883"): "host port",
    Equivalent("username"): "user",
    Equivalent("prefix"): "topic_prefix base_topic",
}
EQUIVALENTS = {theirs: ours for ours, names in _NAMES.items() for theirs in names.split()}
