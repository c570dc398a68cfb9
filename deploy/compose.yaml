# Put TLS in front of port 8080. The log shows a link that creates the GitHub App.
name: chartwright

services:
  chartwright:
    image: ghcr.io/chartwright/chartwright:0.1.0
    restart: unless-stopped
    environment:
      CHARTWRIGHT_PUBLIC_URL: ${CHARTWRIGHT_PUBLIC_URL:?set it to the address at which GitHub reaches this service}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    tmpfs:
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than --shutdown-timeout.
    stop_grace_period: 35s
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/healthz"]

volumes:
  data:
