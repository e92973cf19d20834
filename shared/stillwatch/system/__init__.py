"""Operating system support for both programs: the command line, systemd services, files and rate limits."""
