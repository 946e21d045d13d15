# Hacker News stories and comments, each as it was when first read.
name: hacker-news
sources:
  items:
    type: ids
    request: { url: "https://hacker-news.firebaseio.com/v0/item/{id}.json" }
    latest: { url: https://hacker-news.firebaseio.com/v0/maxitem.json }
    # Every id costs a request. For new items only, put today's maxitem here.
    from: 45000000
    # An item can be null for a while after its id is given out.
    recheck: 1h
    rate: 20/s
    # A long first walk is spread over several runs.
    budget: { duration: 10m }
    schedule: every 15m
