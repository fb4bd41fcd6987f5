"""Runs queries in Flink SQL. Usage: flink.py EVENTS CHECKED_EVENTS RUNS QUERY...

For each query it prints a line: "result", its rows after CHECKED_EVENTS, and the seconds of each run over EVENTS.
The time of a job with next to no events is taken off, so starting it does not count.
"""
import os
import sys
import time

from pyflink.common import Configuration, RowKind
from pyflink.table import EnvironmentSettings, TableEnvironment

# Of each 50 events.
SHARES = {"persons": 1, "auctions": 3, "bids": 46}
SETTINGS = {
    "parallelism.default": str(len(os.sched_getaffinity(0))),
    "pipeline.object-reuse": "true",
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "1 s",
    "table.exec.mini-batch.size": "50000",
    "rest.bind-address": "127.0.0.1",
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
}


def environment(events: int) -> TableEnvironment:
    settings = EnvironmentSettings.new_instance().in_streaming_mode()
    configuration = Configuration()
    for name, value in SETTINGS.items():
        configuration.set_string(name, value)
    tables = TableEnvironment.create(settings.with_configuration(configuration).build())
    for name, share in SHARES.items():
        tables.execute_sql(
            f"CREATE TABLE {name} (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',"
            f" 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{events // 50 * share}')")
    return tables


def rows(query: str, events: int) -> int:
    with environment(events).execute_sql(query).collect() as changes:
        return sum(1 if row.get_row_kind() in (RowKind.INSERT, RowKind.UPDATE_AFTER) else -1 for row in changes)


def seconds(query: str, events: int) -> float:
    tables = environment(events)
    began = time.monotonic()
    tables.execute_sql(f"CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS {query}").wait()
    return time.monotonic() - began


def main() -> None:
    events, checked, runs = map(int, sys.argv[1:4])
    for query in sys.argv[4:]:
        count = rows(query, checked)
        start = min(seconds(query, 100) for _ in range(2))
        print("result", count, *(seconds(query, events) - start for _ in range(runs)), flush=True)


main()
