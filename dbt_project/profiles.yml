judgelake:
  target: workspace
  outputs:
    workspace:
      type: duckdb
      # The plugin moves this file into the workspace, and attaches the lake.
      path: judgelake.duckdb
      plugins:
        - module: judgelake.warehouse.dbt_plugin
      # DuckDB already uses every core for one query, and two at once would double the memory.
      threads: 1
      keep_open: true
      config_options:
        autoinstall_known_extensions: false
        preserve_insertion_order: false
        memory_limit: "{{ env_var('JUDGELAKE_MEMORY_LIMIT', '2500MB') }}"
