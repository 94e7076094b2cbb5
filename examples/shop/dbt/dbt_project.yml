name: shop
profile: shop
flags:
  indirect_selection: buildable
  send_anonymous_usage_stats: false
  version_check: false
models:
  shop:
    +materialized: table
