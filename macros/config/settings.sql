{# The value of one of the package's vars. Every default is here. #}
{% macro ldp_setting(name) %}
    {%- set defaults = {
        'ldp_period': 'week',
        'ldp_floor': 10,
        'ldp_false_discovery_rate': 0.05,
        'ldp_parent_levels': 2,
        'ldp_trend_periods': 13,
        'ldp_max_rejected_share': 0.05,
        'ldp_max_other_share': 0.25,
        'ldp_forget_deleted': target.name == 'geoldp_demo',
    } -%}
    {%- set value = var(name, defaults[name]) -%}
    {%- set allowed, is_allowed = {
        'ldp_period': ('day, week, month or all', value in ['day', 'week', 'month', 'all']),
        'ldp_floor': ('a number from 0 up', value is number and value >= 0),
        'ldp_forget_deleted': ('true or false', value is boolean),
        'ldp_trend_periods': ('a whole number from 3 to 1000', value in range(3, 1001)),
        'ldp_parent_levels': ('a whole number from 0 to 15', value in range(16)),
    }.get(name, ('a number between 0 and 1', value is number and 0 < value < 1)) -%}
    {%- if not is_allowed -%}
        {%- do exceptions.raise_compiler_error('The var ' ~ name ~ ' is "' ~ value ~ '". Set it to ' ~ allowed ~ '.') -%}
    {%- endif -%}
    {%- do return(value) -%}
{% endmacro %}


{# The most alphabets in one product. #}
{% macro ldp_max_parts() %}{% do return(4) %}{% endmacro %}
