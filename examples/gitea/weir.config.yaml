# Mirrors a Gitea or Forgejo server: its organisations, their repositories, their issues, and each issue's comments.
#
#   GITEA_TOKEN=... weir run --var base=https://git.example/api/v1
name: gitea

vars:
  base: https://git.example/api/v1

defaults:
  type: api
  baseUrl: ${var:base}
  auth: { type: bearer, token: "${env:GITEA_TOKEN}" }
  paginate: { type: page, sizeParam: limit, size: 50 }
  rate: 20/s
  deletes: true

sources:
  orgs:
    request: { url: /orgs }

  repos:
    parent: orgs
    request: { url: "/orgs/{parent.name}/repos" }

  # A plain run asks for the issues that were edited. A deleted issue is noticed by the weekly full run.
  issues:
    parent: repos
    forEach: { state: [open, closed] }
    request:
      # The plus keeps the slash of `owner/name`.
      url: /repos/{+parent.full_name}/issues
      params: { state: "{each.state}", type: issues }
    incremental: { field: updated_at, param: since }

  comments:
    parent: issues
    request: { url: "{+parent.url}/comments" }
    paginate: false
    # Asks for every issue's comments, since a change to a comment need not change its issue.
    refresh: always
    responses:
      # Gitea answers 500 for the comments of an issue that has been deleted.
      - { status: 500, contains: issue does not exist, means: end }
