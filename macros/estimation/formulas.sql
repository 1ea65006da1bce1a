{# The public formulas. Arguments are SQL expressions or numbers; a mechanism may also be a bare name. #}

{# P(a report supports the cell that the device is in), for d cells. #}
{% macro ldp_p(mechanism, epsilon, d) %}{{ return(geoldp.ldp_best_rate('best_p', mechanism, epsilon, d)) }}{% endmacro %}


{# P(a report supports a given cell that the device is not in). #}
{% macro ldp_q(mechanism, epsilon, d) %}{{ return(geoldp.ldp_best_rate('best_q', mechanism, epsilon, d)) }}{% endmacro %}


{# The one estimator: the unbiased count of a cell that c of n reports support. #}
{% macro ldp_debias(c, n, p, q) -%}
    {%- set p, q = geoldp.ldp_double(p), geoldp.ldp_double(q) -%}
    ((({{ c }}) - ({{ n }}) * {{ q }}) / ({{ p }} - {{ q }}))
{%- endmacro %}


{# The standard error of that count, for fresh reports from everyone asked. #}
{% macro ldp_standard_error(estimate, n, p, q) -%}
    sqrt(
        ({{ n }}) * {{ geoldp.ldp_empty_variance(p, q) }}
        + {{ geoldp.ldp_limit(estimate, n) }} * {{ geoldp.ldp_variance_slope(p, q) }}
    )
{%- endmacro %}


{# The reports needed for a standard error of `se` on a rare cell's share. #}
{% macro ldp_required_reports(p, q, se) -%}
    {#- Rounding error must not lift an exact whole number to the next. -#}
    cast(ceil({{ geoldp.ldp_empty_variance(p, q) }} / pow({{ se }}, 2) * (1 - 1e-14)) as bigint)
{%- endmacro %}


{% macro ldp_best_rate(rate, mechanism, epsilon, d) -%}
    {%- set epsilon, d = geoldp.ldp_double(epsilon), geoldp.ldp_double(d) -%}
    {%- set mechanisms = geoldp.ldp_mechanisms('exp(' ~ epsilon ~ ')', d) -%}
    {%- set named = mechanism | trim("' ") -%}
    (case
        when not ({{ epsilon }} between 0.001 and 20)
            then {{ geoldp.ldp_raise("'epsilon must lie between 0.001 and 20'") }}
        when not ({{ d }} between 2 and 100000 and {{ d }} = floor({{ d }}))
            then {{ geoldp.ldp_raise("'d must be a whole number from 2 to 100000'") }}
        {%- if named in mechanisms %}
        else {{ mechanisms[named][rate] }}
        {%- else %}
        {%- for name in mechanisms %}
        when ({{ mechanism }}) = '{{ name }}' then {{ mechanisms[name][rate] }}
        {%- endfor %}
        when ({{ mechanism }}) is not null
            then {{ geoldp.ldp_raise("'mechanism must be one of " ~ mechanisms | join(', ') ~ "'") }}
        {%- endif %}
    end)
{%- endmacro %}


{# A value limited to [0, most]. Unlike least and greatest, it keeps a null. #}
{% macro ldp_limit(value, most) -%}
    (case when ({{ value }}) < 0 then 0 when ({{ value }}) > ({{ most }}) then ({{ most }}) else ({{ value }}) end)
{%- endmacro %}


{# What each report adds to the variance of an empty cell. #}
{% macro ldp_empty_variance(p, q) -%}
    {%- set p, q = geoldp.ldp_double(p), geoldp.ldp_double(q) -%}
    ({{ q }} * (1 - {{ q }}) / pow({{ p }} - {{ q }}, 2))
{%- endmacro %}


{# What a report adds to that when its device is in the cell. #}
{% macro ldp_variance_slope(p, q) -%}
    {%- set p, q = geoldp.ldp_double(p), geoldp.ldp_double(q) -%}
    ((1 - {{ p }} - {{ q }}) / ({{ p }} - {{ q }}))
{%- endmacro %}


{# What each report adds to the variances of all d cells together. Mechanisms are tuned to make this least. #}
{% macro ldp_total_variance(p, q, d) -%}
    ({{ d }} * {{ geoldp.ldp_empty_variance(p, q) }} + {{ geoldp.ldp_variance_slope(p, q) }})
{%- endmacro %}
