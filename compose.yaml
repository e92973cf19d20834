# Mosquitto, the host and one network camera. Write .env as docs/containers.md says, then: docker compose up --detach
name: stillwatch

x-service: &service
  build:
    context: .
    args:
      EXTRAS: host,notify${LABELS:+,labels}
  restart: unless-stopped
  stop_grace_period: 20s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits: {core: 0}  # a core dump would put frames on the disk

x-environment: &environment
  STILLWATCH_BROKER_PASSWORD: ${BROKER_PASSWORD:?choose one, and put it in .env}
  TZ: ${TZ:-UTC}

services:
  broker:
    <<: *service
    command:
      - sh
      - -ec
      - |
        umask 077
        printf 'stillwatch:%s\n' "$$STILLWATCH_BROKER_PASSWORD" >/tmp/passwords
        mosquitto_passwd -U /tmp/passwords
        exec mosquitto -c /etc/stillwatch/mosquitto.conf
    environment: *environment
    ports: ["1883:1883"]  # for Home Assistant and Pi cameras
    volumes:
      - broker:/data
      - ./container/mosquitto.conf:/etc/stillwatch/mosquitto.conf:ro
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/1883"]

  host:
    <<: *service
    command: stillwatch serve --listen 0.0.0.0:8480 ${LABELS:+--labels}
    environment:
      <<: *environment
      STILLWATCH_BROKER: mqtt://stillwatch@broker:1883
    ports: ["8480:8480"]
    volumes:
      - recordings:/data
    depends_on: [broker]

  camera:
    <<: *service
    command: stillwatch-edge run
    environment:
      <<: *environment
      STILLWATCH_CONFIG: /etc/stillwatch/camera.yaml
      STILLWATCH_SOURCE: ${CAMERA_SOURCE:?put the address of its small stream in .env}
      STILLWATCH_CLIP_SOURCE: ${CAMERA_CLIP_SOURCE:-}
    volumes:
      - camera:/data
      - ./container/camera.yaml:/etc/stillwatch/camera.yaml:ro
    depends_on: [broker]

volumes:
  broker:
  camera:
  recordings:
