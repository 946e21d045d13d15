"""dlt's REST client into gzipped JSONL files, a page at a time as its performance guide advises."""

import sys

import dlt
from dlt.sources.helpers.rest_client import RESTClient
from dlt.sources.helpers.rest_client.paginators import JSONResponseCursorPaginator

url, folder = sys.argv[1:]


@dlt.resource(primary_key="id")
def orders():
    paginator = JSONResponseCursorPaginator(cursor_path="next", cursor_param="after")
    yield from RESTClient(base_url=url, paginator=paginator, data_selector="data").paginate("/orders")


destination = dlt.destinations.filesystem(f"{folder}/out")
pipeline = dlt.pipeline("bench", destination=destination, dataset_name="shop", pipelines_dir=f"{folder}/state")
pipeline.run(orders(), loader_file_format="jsonl")
