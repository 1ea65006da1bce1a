{# The config of an incremental model that replaces each tally_day that it selects. That column comes last. #}
{% macro ldp_replace_by_day() %}
    {%- if target.type == 'spark' -%}
        {%- do return({'materialized': 'incremental', 'incremental_strategy': 'insert_overwrite', 'partition_by': ['tally_day']}) -%}
    {%- endif -%}
    {%- do return({'materialized': 'incremental', 'incremental_strategy': 'delete+insert', 'unique_key': 'tally_day'}) -%}
{% endmacro %}
