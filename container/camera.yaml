# The camera of compose.yaml; docs/settings.md has every setting. After a change: docker compose restart camera
# Its addresses and the broker's password come from .env.
name: porch
state: /data/state
broker:
  url: mqtt://broker:1883
  username: stillwatch
