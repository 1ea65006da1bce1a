-- One row for each protocol, period and check of whether its reports can answer the question.
{% set max_other_share = geoldp.ldp_setting('ldp_max_other_share') %}

with cells as (
    select
        protocol_id,
        period_start,
        period_end,
        max(n_reports) as n_reports,
        max(sqrt(variance_constant) / estimated_total) as rare_error,
        count(case when not is_other and suppression_reason is null then 1 end) as n_released
    from {{ ref('int_ldp__cell_variances') }}
    inner join {{ ref('ldp__cells') }} using (protocol_id, cell_index)
    inner join {{ ref('ldp__released_cells') }} using (protocol_id, period_start, period_end, cell_index)
    group by all
),

sized as (
    select
        cells.*,
        protocols.target_se,
        cast(ceil(cells.n_reports * pow(cells.rare_error / protocols.target_se, 2) * (1 - 1e-12)) as bigint) as n_needed
    from cells
    inner join {{ ref('ldp__protocols') }} as protocols on cells.protocol_id = protocols.protocol_id
),

outside as (
    select
        protocol_id,
        period_start,
        period_end,
        estimated_total,
        {{ geoldp.ldp_interval_columns() }}
    from {{ ref('int_ldp__group_variances') }}
    where group_kind = 'other'
)

select
    protocol_id,
    period_start,
    period_end,
    'sample_size' as check_name,
    case when n_reports < n_needed then 'warn' else 'ok' end as status,
    printf('%d reports give the share of a rare cell a standard error of %.4f. ', n_reports, rare_error) || case
        when target_se is null then 'The protocol sets no target_se.'
        when n_reports < n_needed then printf(
            'The target of %.4f needs %d reports. '
            || 'Use a longer period, or ask `geoldp plan` for a protocol that reaches it.',
            target_se, n_needed
        )
        else printf('That meets the target of %.4f.', target_se)
    end as detail
from sized

union all

select
    protocol_id,
    period_start,
    period_end,
    'signal',
    case when n_released = 0 then 'warn' else 'ok' end,
    case
        when n_released = 0
            then 'No cell can be told from an empty one: any pattern in these estimates may be only noise. '
            || 'Use a longer period, regions or larger cells.'
        else printf('Cells that stand out from the noise: %d.', n_released)
    end
from cells

union all

select
    protocol_id,
    period_start,
    period_end,
    'other_share',
    case when ci_low / estimated_total > {{ max_other_share }} then 'warn' else 'ok' end,
    case
        when ci_low / estimated_total > {{ max_other_share }} then printf(
            'About %.0f%% of the reports come from outside the alphabet (`other`). '
            || 'Check that latitude and longitude are not swapped, or make an alphabet that covers more.',
            100 * least(estimated_share, 1)
        )
        else 'The share of `other` is not clearly above {{ '%g' % (100 * max_other_share) }}%.'
    end
from outside
