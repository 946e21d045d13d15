# An API that exports orders in the background: ask for an export, wait until it is ready, and download it.
name: bulk-job
sources:
  orders:
    type: api
    request: { url: https://api.example/exports, json: { report: orders } }
    auth: { type: bearer, token: "${env:ORDERS_TOKEN}" }
    job:
      poll: https://api.example/exports/{job.id}
      every: 30s
      done: { path: status, equals: ready }
      failed:
        - { path: status, equals: failed }
        - { path: status, equals: cancelled }
      download: "{+job.url}" # a signed link, which is sent no token
      timeout: 2h
    format: csv
    incremental: { field: updated_at, param: since, in: json }
    schedule: 0 3 * * *
