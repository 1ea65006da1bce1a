{% macro ldp_alphabet_problems(alphabet_rows, alphabets) -%}
    {%- set cells = '(select * from ' ~ alphabet_rows ~ ' where shape_part = 1) as cells' -%}
    {%- set alphabet = 'ldp_alphabets: alphabet "{}"' -%}
    {%- set cell = 'ldp_alphabets: in alphabet "{}", the cell "{}" at cell_index {}' -%}

    {{ geoldp.ldp_id_problems('ldp_alphabets: the alphabet_id', 'select alphabet_id as id from ' ~ alphabets) }}

    union all

    {% call geoldp.ldp_problems(1, 'ldp_alphabets: the row ({}, {}, {})', 'alphabet_id', 'stored_index', 'cell') %}
        select
            *,
            case
                when alphabet_id is null or cell is null or coalesce(cell_index, -1) < 0
                    then 'needs an alphabet_id, a whole cell_index from 0 and a cell. '
                        || 'Restore it, or delete it if it is blank'
                when shape_part is null then 'has a damaged district_shape. Restore it'
                when cell != {{ geoldp.ldp_nfc('cell') }} then 'has a cell that is not in Unicode form NFC. Normalize it'
                else 'has a cell that ' || {{ geoldp.ldp_label_fault('cell') }}
            end as fault
        from {{ alphabet_rows }}
    {% endcall %}

    union all

    {% call geoldp.ldp_problems(2, alphabet, 'alphabet_id') %}
        select
            alphabet_id,
            case
                when cell_index = index_before
                    then {{ geoldp.ldp_words('has cell_index {} more than once. Remove the extra row', 'cell_index') }}
                when cell_index - 1 > index_before
                    then {{ geoldp.ldp_words('has a gap: cell_index {} is missing. Restore that row', 'index_before + 1') }}
                when cell_index > first_index then {{ geoldp.ldp_words(
                    'lists the cell "{}" twice, at cell_index {} and {}. Restore the row that was changed',
                    'cell', 'first_index', 'cell_index'
                ) }}
            end as fault
        from (
            select
                *,
                coalesce(lag(cell_index) over (partition by alphabet_id order by cell_index), -1) as index_before,
                min(cell_index) over (partition by alphabet_id, cell) as first_index
            from {{ cells }}
        ) as neighbours
    {% endcall %}

    union all

    {% call geoldp.ldp_problems(3, alphabet, 'alphabet_id') %}
        select
            alphabet_id,
            case
                when alphabet_size not between 2 and 100000
                    then {{ geoldp.ldp_words('needs 2 to 100000 cells, and has {}', 'alphabet_size') }}
                when alphabet_kind in ('h3', 'districts') and last_cell != 'other'
                    then 'is a map, so its last cell must be "other", not "' || last_cell || '"'
            end as fault
        from {{ alphabets }}
    {% endcall %}

    union all

    {% call geoldp.ldp_problems(3, cell, 'alphabet_id', 'cell', 'cell_index') %}
        {{ geoldp.ldp_hexagon_faults(cells, alphabets) }}
        union all
        {{ geoldp.ldp_bucket_faults(cells, alphabets) }}
        union all
        {{ geoldp.ldp_district_faults(alphabet_rows, alphabets) }}
    {% endcall %}
{%- endmacro %}


{% macro ldp_hexagon_faults(cells, alphabets) -%}
    select
        alphabet_id,
        cell,
        cell_index,
        'is not an H3 id in lower case, such as 8828308281fffff. A spreadsheet may have changed it' as fault
    from {{ cells }}
    inner join {{ alphabets }} as alphabets using (alphabet_id)
    where alphabet_kind = 'h3' and cell != 'other' and not (is_h3 and cell = lower(cell))

    union all

    select alphabet_id, child, child_index,
        'lies inside its parent or ancestor ' || cell || ', so a place would have two indices. Keep one of them'
    from (
        select alphabet_id, cell as child, cell_index as child_index,
            {{ geoldp.ldp_h3_parent('cell', 'resolution') }} as cell
        from {{ cells }}
        inner join (select distinct alphabet_id,
            {{ geoldp.ldp_h3_resolution('cell') }} as resolution from {{ cells }}) as resolutions
            using (alphabet_id)
        inner join {{ alphabets }} as alphabets using (alphabet_id)
        where alphabet_kind = 'h3' and resolution < {{ geoldp.ldp_h3_resolution('cell') }}
    ) as ancestors
    inner join {{ cells }} using (alphabet_id, cell)
{%- endmacro %}


{% macro ldp_bucket_faults(cells, alphabets) -%}
    {%- set high = "replace(split_part(cell, ', ', 2), ')', '')" -%}
    select
        alphabet_id,
        cell,
        cell_index,
        'breaks the buckets, which must run in order and without gaps, written like (-inf, 0), [0, 18), [18, inf)'
    from (
        select *, {{ high }} as high, lag({{ high }}) over (partition by alphabet_id order by cell_index) as low
        from {{ cells }}
        inner join {{ alphabets }} as alphabets using (alphabet_id)
        where alphabet_kind = 'buckets'
    ) as buckets
    where
        cell != coalesce('[' || low, '(-inf') || ', ' || high || ')'
        or case when cell = last_cell then high != 'inf' else high = '-0' or not {{ geoldp.ldp_is_plain_number('high') }} end
        or {{ geoldp.ldp_parse('low', 'double') }} >= {{ geoldp.ldp_parse('high', 'double') }}
{%- endmacro %}


{# The fingerprint vouches for a shape's numbers. This finds the row that went missing. #}
{% macro ldp_district_faults(alphabet_rows, alphabets) -%}
    select
        alphabet_id,
        cell,
        cell_index,
        'needs a district_shape with each part once, from part 1 on, unless it is "other", which has none. Restore its rows'
    from {{ alphabet_rows }} as alphabet_rows
    inner join {{ alphabets }} as alphabets using (alphabet_id)
    where alphabet_kind = 'districts'
    group by alphabet_id, cell, cell_index
    having
        count(shape_text) != case when cell = 'other' then 0 else count(*) end
        or count(distinct shape_part) != count(*)
        or max(shape_part) != count(*)
{%- endmacro %}


{# Whether a text is a number as geoldp writes one: no exponent, and no spare zero. #}
{% macro ldp_is_plain_number(text) %}{{ geoldp.ldp_matches(text, '-?(0|[1-9][0-9]*)([.][0-9]*[1-9])?') }}{% endmacro %}
