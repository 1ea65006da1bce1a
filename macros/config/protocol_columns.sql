{#
    The optional and numeric columns of the protocols seed, each with its type and range. `hashed` ones
    enter the fingerprint in this order, which must never change; a new one goes last.
#}
{% macro ldp_protocol_columns() %}
    {%- do return([
        {'name': 'mechanism', 'type': 'string', 'hashed': true},
        {'name': 'epsilon', 'type': 'double', 'hashed': true, 'range': 'between 0.001 and 20'},
        {'name': 'subset_size', 'type': 'bigint', 'hashed': true, 'range': '>= 1'},
        {'name': 'prime', 'type': 'bigint', 'hashed': true, 'range': 'between 2 and 997'},
        {'name': 'dimension', 'type': 'bigint', 'hashed': true, 'range': 'between 2 and 20'},
        {'name': 'truth_probability', 'type': 'double', 'hashed': true, 'range': 'between 1e-9 and 1'},
        {'name': 'yes_probability', 'type': 'double', 'hashed': true, 'range': 'between 0 and 1'},
        {'name': 'yes_index', 'type': 'bigint', 'hashed': true, 'range': 'between 0 and 1'},
        {'name': 'max_ticks', 'type': 'bigint', 'hashed': true, 'range': '>= 1'},
        {'name': 'sample_rate', 'type': 'double', 'hashed': true, 'range': 'between 1e-12 and 1'},
        {'name': 'memo_epsilon', 'type': 'double', 'hashed': true, 'range': 'between 0.001 and 20'},
        {'name': 'budget', 'type': 'double', 'hashed': true, 'range': '> 0'},
        {'name': 'budget_days', 'type': 'bigint', 'hashed': true, 'range': '>= 1'},
        {'name': 'max_reports', 'type': 'bigint', 'hashed': true, 'range': '>= 1'},
        {'name': 'report_period', 'type': 'string', 'hashed': true, 'range': "in ('day', 'week', 'month')"},
        {'name': 'series', 'type': 'string'},
        {'name': 'floor', 'type': 'double', 'range': '>= 0'},
        {'name': 'target_se', 'type': 'double', 'range': 'between 1e-9 and 1'},
        {'name': 'false_discovery_rate', 'type': 'double', 'range': 'between 1e-9 and 0.999999999'},
        {'name': 'population', 'type': 'bigint', 'range': '>= 1'},
        {'name': 'retired_on', 'type': 'date', 'range': "between '1970-01-01' and '2199-12-31'"},
    ]) -%}
{% endmacro %}


{# Text as one of those types, or null. A plain cast would accept NaN, and round 3.6 to 4. #}
{% macro ldp_parse(text, type) -%}
    {%- set patterns = {
        'bigint': ' *[+-]?[0-9]+([.]0*)? *',
        'double': ' *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})? *',
    } -%}
    {%- if type == 'string' -%}
        {{ text }}
    {%- elif type == 'date' -%}
        case when {{ geoldp.ldp_matches(text, '[0-9]{4}-[0-9]{2}-[0-9]{2}') }} then try_cast({{ text }} as date) end
    {%- else -%}
        case when {{ geoldp.ldp_matches(text, patterns[type]) }}
            then try_cast({{ text if type == 'double' else 'try_cast(' ~ text ~ ' as decimal(38, 0))' }} as {{ type }})
        end
    {%- endif -%}
{%- endmacro %}
