# Example Prometheus rules. docs/operations.md says what to do about each.
groups:
  - name: chartwright
    rules:
      - alert: ChartwrightDown
        expr: absent(chartwright_database_up == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica is running with a database that answers.
      - alert: ChartwrightDeliveriesNotStored
        expr: sum(increase(chartwright_deliveries_total{code="503"}[10m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Deliveries could not be stored. Check the database and its disk.
      - alert: ChartwrightDeliveriesRefused
        expr: >-
          sum(increase(chartwright_deliveries_total{code="401"}[30m])) > 0
          and sum(increase(chartwright_deliveries_total{code="202"}[30m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Every delivery has a wrong signature. Check the webhook secret.
      - alert: ChartwrightQueueIsOld
        expr: max(chartwright_queue_age_seconds{cause="delivery"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A delivery has waited over ten minutes for its look to end.
      - alert: ChartwrightLooksFail
        expr: sum(increase(chartwright_looks_total{result="failed"}[15m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Looks keep failing with an error that no maintainer can fix. Read the log.
      - alert: ChartwrightResyncFails
        expr: sum(increase(chartwright_resyncs_total{result="done"}[1h])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No resync has listed every repository for an hour. Check the private key and the way to GitHub.
      - alert: ChartwrightReleasesAreSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(chartwright_release_duration_seconds_bucket[1h]))) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One release in ten takes over 15 minutes to be served.
      - alert: ChartwrightRateLimitLow
        expr: min by (installation) (chartwright_github_rate_limit_remaining) < 500
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Installation {{ $labels.installation }} has {{ $value }} requests left this hour.
