-- One row for each protocol, period and check of whether its reports can answer the question.
{% set max_other_share = geoldp.ldp_setting('ldp_max_other_share') %}

with errors as (
    select
        protocol_id,
        period_start,
        period_end,
        max(n_reports) as n_reports,
        max(sqrt(variance_constant) / estimated_total) as rare_error
    from {{ ref('int_ldp__cell_estimates') }}
    -- Only a single-bit question's two cells can differ in this.
    where cell_index < 2
    group by protocol_id, period_start, period_end
),

sized as (
    select
        errors.*,
        target_se,
        ceil(errors.n_reports * pow(errors.rare_error / target_se, 2) * (1 - 1e-12)) as n_needed
    from errors
    inner join {{ ref('int_ldp__protocols') }} using (protocol_id)
),

outside as (
    select
        *,
        ci_low / estimated_total > {{ max_other_share }} as is_large
    from {{ ref('int_ldp__group_estimates') }}
    where group_kind = 'other'
)

select
    protocol_id,
    period_start,
    period_end,
    'sample_size' as check_name,
    case when n_reports < n_needed then 'warn' else 'ok' end as status,
    {{ geoldp.ldp_words(
        '{} reports give the share of a rare cell a standard error of {}. ',
        'n_reports', geoldp.ldp_rounded('rare_error', 4)
    ) }} || case
        when target_se is null then 'The protocol sets no target_se.'
        when n_reports < n_needed then {{ geoldp.ldp_words(
            'The target of {} needs {} reports. ', geoldp.ldp_rounded('target_se', 4), geoldp.ldp_rounded('n_needed')
        ) }} || 'Use a longer period, or ask `geoldp plan` for a protocol that reaches it.'
        else {{ geoldp.ldp_words('That meets the target of {}.', geoldp.ldp_rounded('target_se', 4)) }}
    end as detail
from sized

union all

select
    protocol_id,
    period_start,
    period_end,
    'other_share',
    case when is_large then 'warn' else 'ok' end,
    case
        when is_large then {{ geoldp.ldp_words(
            'About {}% of the reports come from outside the alphabet (`other`). ',
            geoldp.ldp_rounded('100 * least(estimated_share, 1)')
        ) }} || 'Check that latitude and longitude are not swapped, or make an alphabet that covers more.'
        else 'The share of `other` is not clearly above {{ '%g' % (100 * max_other_share) }}%.'
    end
from outside
