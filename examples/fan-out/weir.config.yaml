name: news
sources:
  posts:
    type: feed
    url: https://news.example/feed.xml
    schedule: every 1h
