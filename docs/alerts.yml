# Prometheus alert rules for Paddock. The thresholds are starting points: see operations.md.
groups:
  - name: paddock
    rules:
      - record: cache:paddock_cache_hits:rate5m
        expr: sum by (cache) (rate(paddock_cache_hits_total[5m]))
      - record: cache:paddock_cache_misses:rate5m
        expr: sum by (cache) (rate(paddock_cache_misses_total[5m]))
      - record: cache:paddock_cache_reads:rate5m
        expr: cache:paddock_cache_hits:rate5m + cache:paddock_cache_misses:rate5m

      - alert: PaddockLowHitRate
        expr: cache:paddock_cache_hits:rate5m / cache:paddock_cache_reads:rate5m < 0.8 and cache:paddock_cache_reads:rate5m > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Cache {{ $labels.cache }} answers under 80% of its reads"

      - alert: PaddockPenetration
        expr: sum by (cache) (rate(paddock_cache_loads_absent_total[5m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Cache {{ $labels.cache }} keeps asking the database for rows that do not exist"

      - alert: PaddockStampede
        expr: sum by (cache) (rate(paddock_cache_waits_timeouts_total[5m])) > 0.1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Readers of cache {{ $labels.cache }} time out waiting for a load"

      - alert: PaddockAvalanche
        expr: >
          sum(rate(paddock_cache_misses_total[2m])) > 50
          and sum(rate(paddock_cache_misses_total[2m])) > 5 * sum(rate(paddock_cache_misses_total[30m] offset 5m))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Cache misses have risen to five times their usual rate"

      - alert: PaddockStoreDown
        expr: max by (store) (paddock_cache_breaker_open) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.store }} store does not answer"

      - alert: PaddockInvalidationsPending
        expr: sum by (cache) (paddock_cache_retry_backlog) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Cache {{ $labels.cache }} has invalidations that Redis has not confirmed"

      - alert: PaddockLeasesLost
        expr: sum by (instance) (increase(paddock_lock_lost_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lost a lock while working under it"
