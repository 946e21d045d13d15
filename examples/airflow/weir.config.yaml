# Airflow decides when this runs, so it has no schedule of its own.
name: shop

vars:
  api: https://api.shop.example

sources:
  orders:
    type: api
    request: { url: "${var:api}/orders" }
    auth: { type: bearer, token: "${env:SHOP_TOKEN}" }
    records: data
    paginate: { type: link }
    incremental: { field: updated_at, param: since }
