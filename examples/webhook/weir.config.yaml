# `weir serve --listen 8080` fetches each page that a webhook names, and walks the whole shop each night.
name: shop

vars:
  shop: https://shop.example

sources:
  products:
    type: site
    start: ["${var:shop}/"]
    schedule: "0 3 * * *"
    deletes: true
    key: sku
    extract:
      - match: /p/*
        fields:
          sku: { css: .sku, required: true }
          price: { css: .price, type: number }
