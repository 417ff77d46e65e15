{#-
    In place of the adapter's own. dbt enforces no contract on a Python model, so its table is made here, with the
    columns that its YAML declares, even when it has no rows.
-#}
{% macro py_write_table(temporary, relation, compiled_code, partitioned_by=none, sorted_by=none, table_options=none) -%}
{{ compiled_code }}

def materialize(frame, con):
    from judgelake.warehouse.arrays import save

    columns = {{ model.columns.values() | map(attribute="data_type") | list | tojson }}
    save(con, {{ relation | string | tojson }}, dict(zip({{ model.columns | list | tojson }}, columns)), frame)
{%- endmacro %}
