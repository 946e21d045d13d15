# One config for a live Gitea and for a local one:
#   weir run                  reads the live server, with GITEA_TOKEN from .env, into .weir/
#   weir run --profile dev    reads the local one, with GITEA_TOKEN from .env.dev, into .weir/profiles/dev/
name: forge
vars:
  base: https://git.example/api/v1
  org: ${env:GITEA_ORG:-acme}
profiles:
  dev:
    vars: { base: "http://127.0.0.1:3000/api/v1" }
    defaults: { rate: unlimited, schedule: null }
defaults:
  type: api
  baseUrl: ${var:base}
  auth: { type: bearer, token: "${env:GITEA_TOKEN}" }
  paginate: { type: link }
  schedule: every 1h
sources:
  repos:
    request: { url: "/orgs/${var:org}/repos" }
  members:
    request: { url: "/orgs/${var:org}/members" }
