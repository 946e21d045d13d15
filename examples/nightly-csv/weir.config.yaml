name: nightly-csv
sources:
  products:
    type: api
    request:
      url: https://erp.example/exports/products.csv.gz
    auth: { type: bearer, token: "${env:ERP_TOKEN}" }
    format: csv
    # The report ends in a row of totals.
    csv: { skipLastRows: 1 }
    key: SKU
    # A product that is no longer in the file gets a delete row.
    deletes: true
    schedule: "0 3 * * *"
