"""The MQTT protocol between cameras and hosts. docs/mqtt.md describes it for users.

`topics` has the topic names, `messages` the public JSON payloads, `records` the format of the journal and the
recorder, and `commands` the requests and replies.
"""
