"""dlt's quickest way: each page is an Arrow table, which goes into Parquet with no key and no step for each row."""

import sys

import dlt
import pyarrow
from dlt.sources.helpers.rest_client import RESTClient
from dlt.sources.helpers.rest_client.paginators import JSONResponseCursorPaginator

url, folder = sys.argv[1:]


@dlt.resource
def orders():
    paginator = JSONResponseCursorPaginator(cursor_path="next", cursor_param="after")
    for page in RESTClient(base_url=url, paginator=paginator, data_selector="data").paginate("/orders"):
        yield pyarrow.Table.from_pylist(page)


destination = dlt.destinations.filesystem(f"{folder}/out")
pipeline = dlt.pipeline("bench", destination=destination, dataset_name="shop", pipelines_dir=f"{folder}/state")
pipeline.run(orders(), loader_file_format="parquet")
