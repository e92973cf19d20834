"""One module for each command of `stillwatch`, and the options that they share."""
