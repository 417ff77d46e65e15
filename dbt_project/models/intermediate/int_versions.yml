models:
  - name: int_versions
    description: "One row per dataset and judge version, with an integer key in the order of their names."
