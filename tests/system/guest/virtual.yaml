%YAML 1.1
---
Virtual0:
  model: virtual
  frames:
    path: /opt/scene
  supported_formats:
    - { width: 1280, height: 720, frame_rates: [5, 30] }
    - { width: 320, height: 180, frame_rates: [5, 30] }
