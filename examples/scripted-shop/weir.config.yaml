# A shop whose lists and prices are put there by scripts. Its other pages need no browser, and get none.
name: scripted-shop
sources:
  products:
    type: site
    start: https://shop.example/
    render:
      mode: auto
      click: button.more
    extract:
      - match: /p/*
        fields:
          title: h1
          # With `required`, a page that is served with its title but without its price is rendered too.
          price: { css: .price, type: number, required: true }
    deletes: true
