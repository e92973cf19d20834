"""What the camera does when it is asked over MQTT."""
