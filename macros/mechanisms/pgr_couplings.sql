{#
    The couplings of pgr. A device anywhere on the line through two cells supports both as often as a device
    in one of them does. So for each cell this counts the ordered pairs of a group's other cells whose line it is on.

    Walking every line costs cells^2 x prime, which suits the many small groups. A large one takes two
    transforms instead. Both are exact.
#}
{% macro ldp_pgr_couplings(members, protocols) -%}
    {%- set digits = geoldp.ldp_pgr_digits() -%}
    {%- if digits < 3 -%}{%- do return(none) -%}{%- endif -%}
    with codes as ({{ geoldp.ldp_pgr_codes(protocols, 'alphabet_size') }}),

    grouped as (
        select
            protocol_id, group_id, n_cells, point, code, first_code, codes.prime,
            n_cells * n_cells <= index_bound * codes.prime as is_small,
            cast({{ geoldp.ldp_pgr_points('codes.prime', 'dimension - 2') }} as bigint) as shared_on_line,
            cast({{ geoldp.ldp_pgr_points('codes.prime', 'dimension - 3') }} as bigint) as shared_off_line
        from (select protocol_id, group_id, n_cells, cell_index as point from {{ members }}) as members
        inner join codes using (protocol_id, point)
        inner join {{ protocols }} as protocols using (protocol_id)
        where dimension >= 3 and n_cells >= 2
    ),

    {#
        The line through u < v is v + factor step, and step itself. The step has fewer digits than v: it is u,
        or u - v where the two are as long. So only the step can lead with a digit other than 1, and the rest
        can be counted by code as they stream past, before any join would have to hold them.
    -#}
    steps as (
        select
            protocol_id, group_id, prime, v_code, is_level,
            case when is_level then {{ geoldp.ldp_pgr_sum('u_code', 'v_code', digits) }} else u_code end as step
        from (
            select
                protocol_id, group_id, u.prime, u.prime - 1 as factor, u.code as u_code, v.code as v_code,
                u.first_code = v.first_code as is_level
            from grouped as u
            inner join grouped as v using (protocol_id, group_id)
            where u.is_small and v.is_small and u.point < v.point
        ) as pairs
    ),

    line_points as (
        select protocol_id, group_id, {{ geoldp.ldp_pgr_sum('v_code', 'step', digits) }} as code, count(*) as n_lines
        from (select *, {{ geoldp.ldp_each(geoldp.ldp_integers(1, 'prime - 1')) }} as factor from steps) as factors
        where factor > 1 or not is_level
        group by all

        union all

        select protocol_id, group_id, step as code, count(*) as n_lines from steps where is_level group by all
    ),

    scaled as (
        select protocol_id, point, {{ geoldp.ldp_pgr_sum('0', 'code', digits) }} as code
        from (select *, {{ geoldp.ldp_each(geoldp.ldp_integers(1, 'prime - 1')) }} as factor from codes) as factors
    ),

    large as (select *, cast(1 as bigint) as weight from grouped where not is_small),

    {# How many ordered pairs of the group each possible report supports... -#}
    pairs_supported as (
        select protocol_id, group_id, point, weight * (weight - 1) as weight
        from (
            {{ geoldp.ldp_pgr_transform(
                '(select protocol_id, group_id, point, weight from large)',
                '(select * from ' ~ protocols ~ ' where protocol_id in (select protocol_id from large)) as needed',
                ['group_id'], 'index_bound', digits
            ) }}
        ) as cells_supported
    ),

    {# ...summed over a cell's own supporters, counts each pair shared_on_line or shared_off_line times. -#}
    pairs_shared as (
        {{ geoldp.ldp_pgr_transform('pairs_supported', protocols, ['group_id'], 'alphabet_size', digits) }}
    )

    select protocol_id, group_id, point as cell_index, cast(2 * sum(n_lines) as bigint) as n_pairs
    from line_points
    inner join scaled using (protocol_id, code)
    group by all

    union all

    select
        protocol_id, group_id, point as cell_index,
        {{ geoldp.ldp_div(
            'pairs_shared.weight - sizes.shared_off_line * sizes.n_cells * (sizes.n_cells - 1)',
            'sizes.shared_on_line - sizes.shared_off_line'
        ) }} - coalesce(2 * (large.n_cells - 1), 0) as n_pairs
    from pairs_shared
    inner join (
        select distinct protocol_id, group_id, n_cells, shared_on_line, shared_off_line from large
    ) as sizes using (protocol_id, group_id)
    left join large using (protocol_id, group_id, point)
{%- endmacro %}


{# The code of u + factor v, digit by digit modulo prime. #}
{% macro ldp_pgr_sum(u, v, digits) -%}
    {%- for position in range(digits) %}
        {%- set place = geoldp.ldp_pgr_power(position) %}
        {{ '+ ' if position }}({{ geoldp.ldp_div(u, place) }} + factor * {{ geoldp.ldp_div(v, place) }}) % prime * {{ place }}
    {%- endfor -%}
{%- endmacro %}
