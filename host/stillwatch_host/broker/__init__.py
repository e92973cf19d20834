"""The brokers that the host can run itself: a private Mosquitto for `serve`, and amqtt for the demo."""
