"""`python -m tools.baseline MODE DATABASE GLOB`: reads local files with DuckDB's own reader, and prints the seconds.

The clock starts after Python and DuckDB's library are loaded, and stops once the database is checkpointed and closed.
"""

import sys
import time

from tools.bench_files import connect, literal

MODES = {
    "load": "CREATE TABLE t AS SELECT * FROM {}; CHECKPOINT",
    "unordered": "SET preserve_insertion_order = false; CREATE TABLE t AS SELECT * FROM {}; CHECKPOINT",
    "scan": "SELECT count(COLUMNS(*)) FROM {}",
}


def main() -> None:
    mode, database, pattern = sys.argv[1:]
    reader = {"jsonl": "read_json", "parquet": "read_parquet"}.get(pattern.rpartition(".")[2], "read_csv")
    start = time.perf_counter()
    with connect(database) as connection:
        connection.execute(MODES[mode].format(f"{reader}({literal(pattern)})")).fetchall()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
