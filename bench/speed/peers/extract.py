"""Trafilatura's Markdown for each page in a folder. Only the extraction is timed, not the imports or reading the files."""

import gzip
import json
import pathlib
import sys
import time

import trafilatura

folder, mode, report = sys.argv[1:]
seconds = cpu = extracted = 0
for path in sorted(pathlib.Path(folder).iterdir()):
    html = gzip.decompress(path.read_bytes())
    began, cpu_began = time.perf_counter(), time.process_time()
    markdown = trafilatura.extract(html, output_format="markdown", fast=mode == "fast")
    cpu += time.process_time() - cpu_began
    seconds += time.perf_counter() - began
    extracted += bool(markdown)
pathlib.Path(report).write_text(json.dumps({"seconds": seconds, "cpu": cpu, "extracted": extracted}))
