# Each alert is silent through 40 healthy minutes, and fires on the trouble that follows.
rule_files: [../../../../docs/alerts.yml]
tests:
  - name: PaddockLowHitRate
    interval: 30s
    input_series:
      - {series: 'paddock_cache_hits_total{cache="posts"}', values: '0+3000x160'}
      - {series: 'paddock_cache_misses_total{cache="posts"}', values: '0+30x80 2400+3000x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockLowHitRate}
      - eval_time: 70m
        alertname: PaddockLowHitRate
        exp_alerts:
          - exp_labels: {severity: warning, cache: posts}
            exp_annotations: {summary: "Cache posts answers under 80% of its reads"}
  - name: PaddockPenetration
    interval: 30s
    input_series:
      - {series: 'paddock_cache_loads_absent_total{cache="posts"}', values: '0+30x80 2400+3000x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockPenetration}
      - eval_time: 55m
        alertname: PaddockPenetration
        exp_alerts:
          - exp_labels: {severity: warning, cache: posts}
            exp_annotations: {summary: "Cache posts keeps asking the database for rows that do not exist"}
  - name: PaddockStampede
    interval: 30s
    input_series:
      - {series: 'paddock_cache_waits_timeouts_total{cache="posts"}', values: '0x80 0+30x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockStampede}
      - eval_time: 50m
        alertname: PaddockStampede
        exp_alerts:
          - exp_labels: {severity: critical, cache: posts}
            exp_annotations: {summary: "Readers of cache posts time out waiting for a load"}
  - name: PaddockAvalanche
    interval: 30s
    input_series:
      - {series: 'paddock_cache_misses_total{cache="posts"}', values: '0+300x80 24000+30000x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockAvalanche}
      - eval_time: 44m
        alertname: PaddockAvalanche
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Cache misses have risen to five times their usual rate"}
  - name: PaddockStoreDown
    interval: 30s
    input_series:
      - {series: 'paddock_cache_breaker_open{store="redis"}', values: '0x80 1x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockStoreDown}
      - eval_time: 45m
        alertname: PaddockStoreDown
        exp_alerts:
          - exp_labels: {severity: critical, store: redis}
            exp_annotations: {summary: "The redis store does not answer"}
  - name: PaddockInvalidationsPending
    interval: 30s
    input_series:
      - {series: 'paddock_cache_retry_backlog{cache="posts"}', values: '0x80 3x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockInvalidationsPending}
      - eval_time: 45m
        alertname: PaddockInvalidationsPending
        exp_alerts:
          - exp_labels: {severity: critical, cache: posts}
            exp_annotations: {summary: "Cache posts has invalidations that Redis has not confirmed"}
  - name: PaddockLeasesLost
    interval: 30s
    input_series:
      - {series: 'paddock_lock_lost_total{instance="a"}', values: '0x80 1x80'}
    alert_rule_test:
      - {eval_time: 39m, alertname: PaddockLeasesLost}
      - eval_time: 45m
        alertname: PaddockLeasesLost
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a lost a lock while working under it"}
