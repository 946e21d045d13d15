# A Stripe account's events. Set STRIPE_KEY to a restricted key that may read them.
# Stripe lists only the last 30 days, so leave `deletes` off to keep the older ones.
name: stripe-events
sources:
  events:
    type: api
    request: { url: https://api.stripe.com/v1/events }
    auth: { type: bearer, token: "${env:STRIPE_KEY}" }
    records: data
    paginate: { type: after, field: id, param: starting_after, hasMorePath: has_more, sizeParam: limit, size: 100 }
    incremental: { field: created, param: "created[gte]", format: unix }
    # It counts down as webhooks are delivered, which is no change to the event.
    ignore: [pending_webhooks]
    rate: 10/s
    schedule: every 15m
