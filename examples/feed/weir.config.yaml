# The Node.js blog. A post that drops out of the feed stays in the output.
name: feed
sources:
  posts:
    type: feed
    url: https://nodejs.org/en/feed/blog.xml
    schedule: every 1h
