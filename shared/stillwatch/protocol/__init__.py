"""What travels over MQTT: topics, messages, journal records and commands."""
