models:
  - name: stg_settings
    description: "One row, with the settings that turn ratings into labels."
