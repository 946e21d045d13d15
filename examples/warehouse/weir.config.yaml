# A shop's orders, kept in step in PostgreSQL. Set SHOP_TOKEN and WAREHOUSE_URL, and your API's address in `vars`.
name: warehouse
vars: { api: https://shop.example/api }
sources:
  orders:
    type: api
    request: { url: "${var:api}/orders" }
    auth: { type: bearer, token: "${env:SHOP_TOKEN}" }
    records: data
    key: id
    paginate: { type: token, path: next, param: cursor }
    deletes: true
    schedule: every 1h
destinations:
  warehouse: { type: postgres, url: "${env:WAREHOUSE_URL}", schema: raw }
