geoldp_project:
  target: local
  outputs:
    local:
      type: duckdb
      path: warehouse.duckdb
      threads: 2
      settings:
        TimeZone: UTC
        # memory_limit: 2GB
      plugins:
        - module: geoldp.warehouse.plugin
