version: 2
sources:
  - name: weir
    schema: raw
    tables:
      - name: orders
      - name: orders__line_items
