{#
    One row for each period of `totals` and each of its protocol's cells, with support_count: the number of reports
    that support the cell. `votes` has one row for each protocol_id, period_start and payload_index, with n_votes.

    For most mechanisms a payload's integers are the cells that it supports. The others have a `decoder`.
#}
{% macro ldp_support_counts(votes, totals, protocols, cells) -%}
    {%- set mechanisms = geoldp.ldp_mechanisms() -%}
    with supported as (
        select protocol_id, period_start, payload_index as cell_index, n_votes as support_count
        from {{ votes }}
        inner join {{ protocols }} using (protocol_id)
        where mechanism in (
            {%- for name, mechanism in mechanisms.items() if 'decoder' not in mechanism %}
            '{{ name }}'{{ ', ' if not loop.last }}
            {%- endfor %}
        )
        {%- for mechanism in mechanisms.values() if 'decoder' in mechanism %}
        {%- set decoded = mechanism.decoder(votes, protocols, ['period_start']) %}
        {%- if decoded %}

        union all

        select * from ({{ decoded }}) as decoded
        {%- endif %}
        {%- endfor %}
    )

    select
        totals.*, cells.cell_index, cells.cell, cells.p, cells.q,
        coalesce(supported.support_count, 0) as support_count,
        1 as n_cells, 0 as collinear_constant, 0 as collinear_slope
    from {{ totals }} as totals
    inner join {{ cells }} as cells on totals.protocol_id = cells.protocol_id
    left join supported
        on totals.protocol_id = supported.protocol_id
        and totals.period_start = supported.period_start
        and cells.cell_index = supported.cell_index
{%- endmacro %}
