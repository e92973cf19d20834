"""What cameras and hosts say to each other over MQTT. docs/mqtt.md describes it for users.

`topics` names the places, `messages` holds what anyone may subscribe to, `records` what the journal keeps and the
recorder stores, and `commands` what a camera can be asked.
"""
