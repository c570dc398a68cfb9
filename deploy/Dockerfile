# From the repository's root: docker build --file deploy/Dockerfile --tag chartwright .
# A release sets BINARY to prebuilt, so that the image holds the same program as the archives.
ARG BINARY=source

FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /chartwright ./cmd/chartwright

FROM scratch AS prebuilt
COPY chartwright /chartwright

FROM $BINARY AS binary

FROM alpine:3.22
LABEL org.opencontainers.image.source=https://github.com/chartwright/chartwright org.opencontainers.image.licenses=Apache-2.0
# tini collects the processes that git leaves behind.
RUN apk add --no-cache ca-certificates git tini \
 && addgroup -S -g 65532 chartwright \
 && adduser -S -H -h /tmp -u 65532 -G chartwright chartwright \
 && mkdir /data \
 && chown 65532:65532 /data
COPY --from=binary /chartwright /usr/local/bin/chartwright
USER 65532:65532
ENV HOME=/tmp CHARTWRIGHT_DATA=/data/chartwright
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/sbin/tini", "--", "chartwright"]
CMD ["serve"]
