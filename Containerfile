# The toolchain for `backend = "podman"`: Python with NumPy, Rust, C and C++. hardwon itself is mounted
# into each container, so the base's C library must be no older than the one that it was built against.
#
#   podman build --tag hardwon-runtime .
ARG BASE=docker.io/library/rust:1.95-slim-trixie
FROM $BASE
RUN apt-get update \
    && apt-get install --yes --no-install-recommends cmake g++ make python3 python3-numpy python3-pytest \
    && rm -rf /var/lib/apt/lists/*
