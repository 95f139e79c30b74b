FROM debian:stable-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl make
WORKDIR /src
COPY . .
RUN make install PREFIX=/opt/dray

FROM debian:stable-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 7460 --user-group --home-dir /var/lib/dray --create-home dray
COPY --from=build /opt/dray /usr/local
ENV DRAY_HOME=/var/lib/dray
USER 7460:7460
VOLUME /var/lib/dray
EXPOSE 7460
ENTRYPOINT ["dray"]
CMD ["serve", "--listen=0.0.0.0:7460"]
