"""dlt's REST client into PostgreSQL, merged by key. CSV files let it use COPY, which is far quicker than its default INSERTs."""

import sys

import dlt
from dlt.sources.helpers.rest_client import RESTClient
from dlt.sources.helpers.rest_client.paginators import JSONResponseCursorPaginator

url, database, folder = sys.argv[1:]


@dlt.resource(primary_key="id", write_disposition="merge")
def orders():
    paginator = JSONResponseCursorPaginator(cursor_path="next", cursor_param="after")
    yield from RESTClient(base_url=url, paginator=paginator, data_selector="data").paginate("/orders")


destination = dlt.destinations.postgres(database.replace("postgres://", "postgresql://"))
pipeline = dlt.pipeline("bench", destination=destination, dataset_name="shop", pipelines_dir=f"{folder}/state")
pipeline.run(orders(), loader_file_format="csv")
