geoldp_project:
  target: local
  outputs:
    local:
      type: duckdb
      path: warehouse.duckdb
      threads: 1  # each query uses every core anyway
      settings:
        TimeZone: UTC
        # memory_limit: 2GB
      plugins:
        - module: geoldp.warehouse.plugin
