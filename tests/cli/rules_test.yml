# For `promtool test rules`.
rule_files: [../../packaging/prometheus/domino.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'domino_up{database="gone"}', values: 0x10}
      - {series: 'domino_disconnected{database="gone"}', values: 0x10}
      - {series: 'domino_up{database="cloned"}', values: 0x10}
      - {series: 'domino_disconnected{database="cloned"}', values: 1x10}
      - {series: 'domino_stream_lag_seconds{stream="slow"}', values: 100x10}
      - {series: 'domino_stream_state{stream="slow", state="running"}', values: 1x10}
      - {series: 'domino_stream_lag_seconds{stream="broken"}', values: 100x10}
      - {series: 'domino_stream_state{stream="broken", state="running"}', values: 0x10}
      - {series: 'domino_stream_state{stream="broken", state="failed"}', values: 1x10}
      - {series: 'domino_stream_drifts_total{stream="edited"}', values: 0x4 1x5}
      - {series: 'domino_failed_requests{database="new"}', values: 0x4 1x5}
      - {series: 'domino_failed_requests{database="old"}', values: 3x10}
    promql_expr_test:
      - expr: count by (alertname, database, stream) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="DominoDatabaseIsNotServed", database="gone"}', value: 1}
          - {labels: '{alertname="DominoStreamLags", stream="slow"}', value: 1}
          - {labels: '{alertname="DominoStreamHasFailed", stream="broken"}', value: 1}
          - {labels: '{alertname="DominoStreamHasDrifted", stream="edited"}', value: 1}
          - {labels: '{alertname="DominoRequestHasFailed", database="new"}', value: 1}
  - interval: 1m
    input_series:
      - {series: 'domino_stream_state{stream="stuck", state="backfilling"}', values: 1x80}
      - {series: 'domino_stream_state{stream="filled", state="backfilling"}', values: 1x20 0x59}
    promql_expr_test:
      - expr: count by (alertname, stream) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="DominoBackfillIsLong", stream="stuck"}', value: 1}
