# An image with only the `reenact` program, for the cluster examples in docs/:
#
#     docker build -t reenact .
#     docker run --user "$(id -u)" -v "$PWD:/study" reenact run experiment.toml
#
# It has no Python, so add what your own scorers need.
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path cli --root /installed

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /installed/bin/reenact /usr/local/bin/
USER 65532:65532
WORKDIR /study
ENTRYPOINT ["reenact"]
