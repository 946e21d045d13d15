"""Writes each Parquet file of a folder again as JSONL, so that its rows can be checked. This is not timed."""

import pathlib
import sys

import orjson
import pyarrow.parquet

for path in pathlib.Path(sys.argv[1]).glob("*.parquet"):
    for number, batch in enumerate(pyarrow.parquet.ParquetFile(path).iter_batches()):
        path.with_suffix(f".{number}.jsonl").write_bytes(b"\n".join(map(orjson.dumps, batch.to_pylist())))
