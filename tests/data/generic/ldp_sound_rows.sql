{#
    Fails for each key that has several rows, and for each row whose interval is unsound or that breaks `rule`.
    One test a table keeps a build quick, and lets a project disable a table without losing the others' tests.
#}
{% test ldp_sound_rows(model, key, has_interval=false, rule='true') %}
    {%- set interval -%}
        coalesce(
            estimated_count between ci_low and ci_high and standard_error between 0 and {{ geoldp.ldp_double('1e300') }},
            estimated_count is not null and interval_note is not null
        )
    {%- endset %}
    select {{ key }}, count(*) as n_rows
    from {{ model }}
    where {{ geoldp.ldp_is_unpublished(model) }}
    group by {{ key }}
    having count(*) > 1 or not bool_and(coalesce({{ rule }}, false) and {{ interval if has_interval else 'true' }})
{% endtest %}
