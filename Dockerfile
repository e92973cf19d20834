# One image for the host, a network camera and Mosquitto. compose.yaml runs all three; see docs/containers.md.
ARG BASE=docker.io/library/debian:trixie-slim

FROM $BASE AS system
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates mosquitto python3 tzdata \
    && rm -rf /var/lib/apt/lists/*

FROM system AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-pip
# With "host,notify,labels", the host can tell people from vehicles and animals.
ARG EXTRAS=host,notify
COPY . /source
RUN python3 -m venv --without-pip /opt/stillwatch \
    && python3 -m pip --python /opt/stillwatch/bin/python install --no-cache-dir --prefer-binary "/source[$EXTRAS]"

FROM system
COPY --from=build /opt/stillwatch /opt/stillwatch
COPY --chmod=755 container/health-check /usr/local/bin/
RUN useradd --uid 1000 --user-group --home-dir /data stillwatch && install -d -m 700 -o 1000 -g 1000 /data
# Kernels are compiled for the processor that runs them, so at the first start, and are kept in the volume.
ENV PATH=/opt/stillwatch/bin:/usr/local/bin:/usr/sbin:/usr/bin \
    HOME=/data \
    NUMBA_CACHE_DIR=/data/.cache/kernels \
    STILLWATCH_DATA=/data \
    STILLWATCH_HEALTH_FILE=/dev/shm/stillwatch-health \
    XDG_STATE_HOME=/data \
    MALLOC_ARENA_MAX=2 MALLOC_MMAP_THRESHOLD_=524288 MALLOC_TRIM_THRESHOLD_=1048576 \
    PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 8480
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m CMD ["health-check"]
CMD ["stillwatch", "serve", "--listen", "0.0.0.0:8480"]
