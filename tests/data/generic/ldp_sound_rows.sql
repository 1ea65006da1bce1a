{#
    Fails for each row that breaks `rule` or has a column of `finite` that is null, NaN or infinite. With `interval_of`,
    a row needs a finite interval around that column, or a note in its place. One test a table keeps a build quick.

    It also fails for each key that has several rows. A large table is stored a period at a time, so a period that
    was stored twice shows in every 16th value of the column `numbered_by`, and only those are grouped.
#}
{% test ldp_sound_rows(model, key, numbered_by=0, rule='true', finite=[], interval_of=none) %}
    {%- set is_finite = '{} between -1e300 and 1e300' -%}
    select {{ key }}, 'repeated' as fault
    from {{ model }}
    where coalesce({{ numbered_by }}, 0) % 16 = 0
    group by {{ key }}
    having count(*) > 1

    union all

    select {{ key }}, 'impossible'
    from {{ model }}
    where not coalesce(
        ({{ rule }})
        {%- for name in finite %}
        and {{ is_finite.format(name) }}
        {%- endfor %}
        {%- if interval_of %}
        and case
            when coalesce(ci_low, ci_high, standard_error) is null then interval_note is not null
            else {{ is_finite.format('ci_low') }} and {{ is_finite.format('ci_high') }}
                and {{ interval_of }} between ci_low and ci_high and standard_error between 0 and 1e300
        end
        {%- endif %},
        false
    )
{% endtest %}
