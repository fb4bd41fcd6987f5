# Alerts for the metrics of `domino serve --http`. Name this file under rule_files, and the scrape job "domino".
groups:
  - name: domino
    rules:
      - alert: DominoIsAway
        expr: up{job="domino"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The service at {{ $labels.instance }} does not answer. Its slots keep WAL meanwhile."
      - alert: DominoDatabaseIsNotServed
        expr: domino_up == 0 unless domino_disconnected == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No stream of {{ $labels.database }} advances. The service's log says why."
      - alert: DominoDatabaseStaysDisconnected
        expr: domino_disconnected == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "No stream of {{ $labels.database }} advances. CALL domino.reconnect(), or take it from the service's flags."
      - alert: DominoStreamHasFailed
        expr: domino_stream_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: "Stream {{ $labels.stream }} has failed. See last_error in domino.streams."
      - alert: DominoStreamLags
        expr: domino_stream_lag_seconds > 60 and ignoring (state) domino_stream_state{state="running"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} lags by over a minute. See waiting_for in domino.streams, and the streams that it reads."
      - alert: DominoBackfillIsLong
        expr: domino_stream_state{state="backfilling"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} is still being filled. See waiting_for and backfill_rows in domino.streams."
      - alert: DominoStreamSkipsRows
        expr: domino_stream_skipped_rows > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} leaves rows out. See domino.stream_errors."
      - alert: DominoStreamHasDrifted
        expr: increase(domino_stream_drifts_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Stream {{ $labels.stream }} differed from its query. Look for an edit of its table, or a function that is not immutable."
      - alert: DominoRequestHasFailed
        expr: domino_failed_requests > min_over_time(domino_failed_requests[1h])
        labels: {severity: warning}
        annotations:
          summary: "A statement from domino.submit has failed in {{ $labels.database }}. See domino.requests."
      - alert: DominoNodeIsDown
        expr: domino_node_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Node {{ $labels.node }} is not being read. See domino.nodes."
      - alert: DominoKeepsMuchWal
        expr: domino_decoder_wal_retained_bytes > 10 * 2 ^ 30 or domino_node_wal_retained_bytes > 10 * 2 ^ 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Slot {{ $labels.slot }}{{ $labels.node }} keeps over 10 GB of WAL."
