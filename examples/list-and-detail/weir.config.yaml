# One record for each card on a shop's lists, completed by the product's own page.
name: list-and-detail
sources:
  products:
    type: site
    start: [https://shop.example/list/desks]
    follow: { include: /list/** } # the other lists, and their further pages
    extract:
      - match: /list/**
        each: .card
        fields:
          category: { css: h1, from: page }
          name: h2
        detail:
          link: a.more
          fields:
            sku: { css: .meta, regex: 'SKU: (\w+)', required: true }
            weight: { xpath: "//th[.='Weight']/following-sibling::td", type: number }
            price: { jsonLd: Product, path: offers.price, type: number }
            stock: { css: '#__NEXT_DATA__', path: props.pageProps.stock }
    deletes: true
