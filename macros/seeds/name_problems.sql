{# Ids and labels must survive a CSV, a spreadsheet, SQL and a file name. geoldp.device.names holds devices to the same. #}

{# `ids` is a query for one column, `id`. #}
{% macro ldp_id_problems(subject, ids) -%}
    {% call geoldp.ldp_problems(1, subject ~ ' "{}"', 'id') %}
        select
            id,
            case
                when not {{ geoldp.ldp_matches('id', '[A-Za-z0-9][A-Za-z0-9_.-]{0,63}') }} or lower(id) = 'null'
                    then 'is not a valid id. Use 1 to 64 ASCII letters, digits, "_", "." or "-", '
                        || 'starting with a letter or a digit, and not the word null'
                when id != min(id) over (partition by lower(id))
                    then 'differs from "' || min(id) over (partition by lower(id))
                        || '" only in case, which some file systems and warehouses ignore. '
                            || 'Spell them alike, or choose another id'
            end as fault
        from (select distinct id from ({{ ids }}) as listed) as ids
    {% endcall %}
{%- endmacro %}


{# What is wrong with a label, or null. #}
{% macro ldp_label_fault(text) -%}
    {%- set printable = '[ -~\u00a0-\u2027\u202a-\ufefe\uff00-\U0010ffff]' -%}
    {%- set space = '[ \u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]' -%}
    case
        when length({{ text }}) > 200 then 'is longer than 200 characters. Shorten it'
        when not {{ geoldp.ldp_matches(text, printable ~ '+') }} then 'holds a control character. Remove it'
        when {{ geoldp.ldp_matches(text, space ~ '.*|.*' ~ space) }} then 'starts or ends with a space. Remove it'
        when lower({{ text }}) = 'null' then 'reads as a missing value. Choose another word'
        when substr({{ text }}, 1, 1) in ('=', '@', '+', '-')
            and not {{ geoldp.ldp_matches(text, '[+-][0-9]+([.][0-9]+)?') }}
            then 'starts like a formula, which a spreadsheet would run. Start it otherwise'
    end
{%- endmacro %}
