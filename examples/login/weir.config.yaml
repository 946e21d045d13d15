# An API that gives a short-lived token for a name and a password, as Django REST framework does with Simple JWT.
name: orders
sources:
  orders:
    type: api
    request: { url: "https://api.example/api/orders/" }
    auth:
      type: login
      request:
        url: https://api.example/api/token/
        json: { username: loader, password: "${env:API_PASSWORD}" }
      tokenPath: access
    records: results
    paginate: { type: link, path: next }
    key: id
