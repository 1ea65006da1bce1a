{#
    Queries for what is wrong with the seeds: one row a problem, naming the row and the mend. A lower
    `depth` is closer to the cause: a gap in an alphabet also breaks a fingerprint, and only the gap is told.
#}

{% macro ldp_alphabet_problems(alphabets) -%}
    select 1 as depth, printf(
        'ldp_alphabets: the row (%s, %s, %s) needs an alphabet_id, a whole cell_index from 0 and a cell. Restore it.',
        coalesce(alphabet_id, ''), coalesce(cast(cell_index as string), '?'), coalesce(cell, '')
    ) as problem
    from {{ alphabets }}
    where alphabet_id is null or cell is null or coalesce(cell_index, -1) < 0

    union all

    select 2, printf('ldp_alphabets: alphabet "%s" has cell_index %d more than once. Remove the extra row.', alphabet_id, cell_index)
    from {{ alphabets }}
    group by alphabet_id, cell_index
    having count(*) > 1

    union all

    select 2, printf(
        'ldp_alphabets: alphabet "%s" lists the cell "%s" twice, at cell_index %d and %d. Restore the row that was changed.',
        alphabet_id, cell, min(cell_index), max(cell_index)
    )
    from {{ alphabets }}
    group by alphabet_id, cell
    having min(cell_index) < max(cell_index)

    union all

    select 2, printf('ldp_alphabets: alphabet "%s" has a gap: cell_index %d is missing. Restore that row.', alphabet_id, previous + 1)
    from (
        select *, coalesce(lag(cell_index) over (partition by alphabet_id order by cell_index), -1) as previous
        from {{ alphabets }}
    ) as neighbours
    where cell_index > previous + 1

    union all

    select 3, printf(
        'ldp_alphabets: alphabet "%s" holds the cell %s (cell_index %d) and also %s, which contains it. Make a new alphabet with one of them.',
        alphabet_id, child, child_index, cell
    )
    from (
        select alphabet_id, cell as child, cell_index as child_index, {{ geoldp.ldp_h3_parent('cell', 'resolution') }} as cell
        from {{ alphabets }} as cells
        inner join (select distinct alphabet_id, {{ geoldp.ldp_h3_resolution('cell') }} as resolution from {{ alphabets }}) as resolutions
            using (alphabet_id)
        where resolution < {{ geoldp.ldp_h3_resolution('cell') }}
    ) as ancestors
    inner join {{ alphabets }} as listed using (alphabet_id, cell)
{%- endmacro %}


{% macro ldp_protocol_problems(stored, parsed, parts) -%}
    select 1 as depth, printf(
        'ldp_protocols: the row of protocol "%s" needs a protocol_id, alphabet_id, mechanism, epsilon and fingerprint. Write it with `geoldp protocol`.',
        coalesce(protocol_id, '')
    ) as problem
    from {{ stored }}
    where protocol_id || alphabet_id || mechanism || epsilon || fingerprint is null

    union all

    select 1, printf('ldp_protocols: the protocol_id "%s" may hold only letters, digits, "_", "." and "-". Rename it.', protocol_id)
    from {{ stored }}
    where not {{ geoldp.ldp_matches('protocol_id', '[A-Za-z0-9_.-]+') }}

    union all

    select 1, printf('ldp_protocols: protocol "%s" has more than one row. Keep the one that devices use.', protocol_id)
    from {{ stored }}
    group by protocol_id
    having count(*) > 1

    union all

    select 2, printf('ldp_protocols: protocol "%s" uses the alphabet "%s", which ldp_alphabets does not hold. Restore it.', protocol_id, alphabet_id)
    from {{ parts }}
    where part_size is null

    union all

    select 2, printf('ldp_protocols: protocol "%s" has %s. Correct that value.', protocol_id, fault)
    from (
        select
            protocol_id,
            case
                {%- for column in geoldp.ldp_protocol_columns() if 'range' in column %}
                when stored.{{ column.name }} is not null and not coalesce(parsed.{{ column.name }} {{ column.range }}, false)
                    then '{{ column.name }} "' || stored.{{ column.name }} || '", which must be
                    {{- {'bigint': ' a whole number', 'double': ' a number'}.get(column.type, '') }} {{ column.range | replace("'", '') }}'
                {%- endfor %}
                when parsed.mechanism not in ('{{ geoldp.ldp_mechanisms() | join("', '") }}')
                    then 'the mechanism "' || parsed.mechanism || '", which must be one of {{ geoldp.ldp_mechanisms() | join(', ') }}'
            end as fault
        from {{ stored }} as stored
        inner join {{ parsed }} as parsed using (protocol_id)
    ) as faults
    where fault is not null

    union all

    select 3, printf(
        'ldp_protocols: protocol "%s" must have 2 to 100000 cells in at most {{ geoldp.ldp_max_parts() }} alphabets, and "%s" does not.',
        protocol_id, alphabet_id
    )
    from {{ parsed }}
    where not coalesce(alphabet_size between 2 and 100000, false) or n_parts > {{ geoldp.ldp_max_parts() }}

    union all

    select 4, printf(
        'ldp_protocols: protocol "%s" has the fingerprint %s, but its row and the alphabet "%s" now give %s. '
        || 'The row was edited, or the cells were changed or reordered. Restore them; a change needs a new protocol id. '
        || '`geoldp build` names the exact value or cell.',
        protocol_id, fingerprint, alphabet_id, computed_fingerprint
    )
    from {{ parsed }}
    where fingerprint != computed_fingerprint

    union all

    select 5, printf('ldp_protocols: the parameters of protocol "%s" are incomplete for %s. Write it with `geoldp protocol`.', protocol_id, mechanism)
    from {{ parsed }}
    where
        not coalesce({{ geoldp.ldp_by_mechanism('is_complete') }}, false)
        or (max_reports is null) != (report_period is null)
        or (budget is null) != (budget_days is null)
        or (memo_epsilon is not null and (max_reports is null or memo_epsilon < epsilon))
{%- endmacro %}


{% macro ldp_region_problems(regions, alphabets) -%}
    select 6 as depth, printf(
        'ldp_regions: the row (%s, %s, %s, %s) %s.',
        coalesce(region_set, ''), coalesce(region, ''), coalesce(alphabet_id, ''), coalesce(cell, ''), fault
    ) as problem
    from (
        select
            region_set, region, alphabet_id, cell,
            case
                when region_set || region is null then 'needs a region_set and a region'
                when substr(region_set, 1, 7) = 'h3_res_' then 'uses a region_set that is kept for H3 parents. Rename it'
                when max(cell_index) is null then 'names a cell that its alphabet does not hold. Correct or remove it'
                when count(*) > 1 then 'is there twice. Remove one'
            end as fault
        from {{ regions }} as regions
        left join {{ alphabets }} as alphabets using (alphabet_id, cell)
        group by region_set, region, alphabet_id, cell
    ) as faults
    where fault is not null
{%- endmacro %}
