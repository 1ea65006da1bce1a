{#
    The number of reports that support each cell, for each protocol and period, leaving out cells with none.
    A mechanism's `decoder(votes, protocols, keys)` gives these rows for its own protocols, or none if it has none.
#}
{% macro ldp_support_counts(tallies, protocols) -%}
    {%- set mechanisms = geoldp.ldp_mechanisms() -%}
    with votes as (
        select protocol_id, period_start, payload_index, cast(sum(n_votes) as bigint) as n_votes
        from {{ tallies }} as tallies
        where payload_index is not null
        group by protocol_id, period_start, payload_index
    )

    select protocol_id, period_start, payload_index as cell_index, n_votes as support_count
    from votes
    inner join {{ protocols }} as protocols using (protocol_id)
    where mechanism in (
        {%- for name, mechanism in mechanisms.items() if 'decoder' not in mechanism %}
        '{{ name }}'{{ ', ' if not loop.last }}
        {%- endfor %}
    )
    {%- for mechanism in mechanisms.values() if 'decoder' in mechanism %}
    {%- set decoded = mechanism.decoder('votes', protocols, ['period_start']) %}
    {%- if decoded %}

    union all

    select * from ({{ decoded }}) as decoded
    {%- endif %}
    {%- endfor %}
{%- endmacro %}


{# One row for each protocol, period and cell, supported or not: its estimate, variance and interval. #}
{% macro ldp_cell_variances(tallies, totals, protocols, cells) -%}
    with supported as ({{ geoldp.ldp_support_counts(tallies, protocols) }}),

    every_cell as (
        select
            totals.*, cells.cell_index, cells.cell, cells.p, cells.q,
            coalesce(supported.support_count, 0) as support_count,
            1 as n_cells, 0 as coupled_constant, 0 as coupled_slope
        from {{ totals }} as totals
        inner join {{ cells }} as cells on totals.protocol_id = cells.protocol_id
        left join supported
            on totals.protocol_id = supported.protocol_id
            and totals.period_start = supported.period_start
            and cells.cell_index = supported.cell_index
    ),

    cell_laws as ({{ geoldp.ldp_with_variance('every_cell') }}),

    cell_intervals as ({{ geoldp.ldp_with_interval('cell_laws') }})

    select
        protocol_id, period_start, period_end, cell_index, cell, n_reports, support_count, p, q, max_repeats,
        {{ geoldp.ldp_estimate_columns() }}
    from cell_intervals
{%- endmacro %}
