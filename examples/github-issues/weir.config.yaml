# A repository's issues and pull requests, which GitHub lists together. Set GITHUB_TOKEN.
name: github-issues
sources:
  issues:
    type: api
    request:
      url: https://api.github.com/repos/nodejs/undici/issues
      # In this order, and with closed issues too, an edit during a walk cannot move an issue to an earlier page.
      params: { state: all, sort: created, direction: asc }
      headers: { accept: application/vnd.github+json, x-github-api-version: "2022-11-28" }
    auth: { type: bearer, token: "${env:GITHUB_TOKEN}" }
    paginate: { type: link, sizeParam: per_page, size: 100 }
    incremental: { field: updated_at, param: since }
    responses:
      # This limit may come with no header that says how long to wait.
      - { status: 403, contains: secondary rate limit, means: throttled, wait: 1m }
    schedule: every 15m
