{#- Copy facts and marts into a new folder and move the pointer to it, but only after a whole, clean build. -#}
{% macro publish(results) %}
    {% if execute %}
        {% set idle = ask_plugin("idle_models()").split() %}
        {% set published = [] %}
        {% for node in graph.nodes.values() if node.resource_type == "model" and "published" in node.tags %}
            {% do published.append(node) if node.config.materialized != "ephemeral" %}
        {% endfor %}
        {% set built = results | selectattr("status", "equalto", "success") | map(attribute="node.name") | list %}
        {% set failed = results | selectattr("status", "in", ["error", "fail", "skipped"]) | list %}
        {% if failed or published | rejectattr("name", "in", built + idle) | list %}
            {% do log("Nothing was published: that takes a build of every model, without errors.", info=true) %}
        {% else %}
            {% do run_remaining_tests(results, built) %}
            {% set folder = ask_plugin("new_build()") | replace("'", "''") %}
            {% set kept_rows = ask_plugin("kept_rows()") %}
            {% for model in published %}
                {% if model.config.materialized == "parquet" and model.name not in idle and not kept_rows %}
                    {% do ask_plugin("copy_scratch_file('" ~ model.name ~ "', '" ~ folder ~ "')") %}
                {% else %}
                    copy (
                        from {{ model.relation_name }}
                        {{ kept_rows | replace("/MODEL_NAME.", "/" ~ model.name ~ ".") if "dataset" in model.columns }}
                    ) to '{{ folder }}/{{ model.name }}.parquet' (format parquet);
                {% endif %}
            {% endfor %}
            select judgelake_publish('{{ folder }}');
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro ask_plugin(call) %}
    {{ return(run_query("select '=' || judgelake_" ~ call).columns[0][0][1:]) }}
{% endmacro %}

{#- A test costs dbt far more as a node than as a query, so `judgelake build` leaves these to be run here. -#}
{% macro run_remaining_tests(results, built) %}
    {% set done = results | map(attribute="node.unique_id") | list %}
    {% for test in graph.nodes.values() if test.test_metadata and test.test_metadata.name == "is_sound" %}
        {% set model = graph.nodes[test.attached_node] %}
        {% if model.name in built and test.unique_id not in done %}
            {% set arguments = dict(test.test_metadata.kwargs, model=model.relation_name) %}
            {% set faults = run_query("select distinct fault from (" ~ test_is_sound(**arguments) ~ ")") %}
            {% if faults.rows %}
                {% do exceptions.raise_compiler_error(test.name ~ " failed: " ~ faults.columns[0] | join(", ")) %}
            {% endif %}
        {% endif %}
    {% endfor %}
{% endmacro %}
