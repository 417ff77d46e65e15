{#-
    A table made in place. dbt's own is made under another name and swapped in, which takes a dozen more queries.
    Nobody reads this database: a build is published as Parquet, once it is whole.
-#}
{% materialization plain_table, adapter="duckdb", supported_languages=["sql", "python"] %}
    {% set target = this.incorporate(type="table") %}
    {% set existing = load_cached_relation(this) %}
    {% if existing is not none %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {% set has_contract = config.get("contract").enforced %}
    {% call statement("main", language=model.language) %}
        {%- if model.language == "python" -%}
            {{ py_write_table(false, target, compiled_code) }}
        {%- else -%}
            create table {{ target }} as
            select {{ '"' ~ model.columns | join('", "') ~ '"' if has_contract else "*" }} from ({{ sql }}
            )
        {%- endif -%}
    {% endcall %}
    {% if has_contract %}
        {% do get_assert_columns_equivalent("select * from " ~ target) %}
    {% endif %}
    {% do adapter.commit() %}
    {{ return({"relations": [target]}) }}
{% endmaterialization %}
