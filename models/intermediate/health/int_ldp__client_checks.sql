-- One row for each protocol, period and check of whether devices do what the protocol says.
-- Each test raises a false alarm in at most about one period in 100,000.
{% set alarm = geoldp.ldp_double('1e-5') %}

with cells as (
    select * from {{ ref('int_ldp__cell_variances') }}
),

-- Even an empty cell is supported at the rate q. Far fewer means that the clients add less noise.
unsupported as (
    {{ geoldp.ldp_binomial_tail(
        'cells', '(n_reports - support_count) / max_repeats', 'n_reports / max_repeats', '1 - q'
    ) }}
),

lowest as (
    select
        protocol_id,
        period_start,
        min(p_value) * count(*) < {{ alarm }} as has_starved_cell
    from unsupported
    group by all
),

-- The estimates must add up to the total, whatever the map. A mechanism that makes that certain has no variance here.
sums as (
    select
        variances.protocol_id,
        variances.period_start,
        variances.period_end,
        variances.estimated_count / variances.estimated_total as sum_a_report,
        greatest(
            variances.estimated_count - variances.largest_count,
            case when protocols.max_ticks is null then variances.estimated_total else 0 end
            - variances.estimated_count
        ) as misfit,
        -- Five standard errors, and two steps for the skew of small counts.
        5 * sqrt(greatest({{ geoldp.ldp_variance_at('largest_count') }}, {{ geoldp.ldp_estimated_variance() }}))
        + 2 * greatest(variances.count_step, variances.variance_linear) as tolerance
    from {{ ref('int_ldp__group_variances') }} as variances
    inner join {{ ref('ldp__protocols') }} as protocols on variances.protocol_id = protocols.protocol_id
    where variances.group_kind = 'all'
),

turnout as (
    select
        totals.*,
        totals.n_asked * coalesce(protocols.sample_rate, 1) as n_expected
    from {{ ref('int_ldp__period_totals') }} as totals
    inner join {{ ref('ldp__protocols') }} as protocols on totals.protocol_id = protocols.protocol_id
    where totals.is_population_known
),

judged_turnout as (
    select
        *,
        abs(n_reports - n_expected) > 5 * sqrt(n_expected * (1 - n_expected / n_asked)) + 2 as is_unexpected
    from turnout
)

select
    protocol_id,
    period_start,
    period_end,
    'epsilon_drift' as check_name,
    case when has_starved_cell or misfit > tolerance then 'fail' else 'ok' end as status,
    case
        when has_starved_cell
            then 'A cell has far less support than noise alone would give it: clients seem to use a larger epsilon. '
        when misfit > tolerance
            then printf('The estimates sum to %.3f a report, which this epsilon cannot explain. ', sum_a_report)
        else 'The reports fit the stated epsilon, as far as their counts can show.'
    end || case
        when has_starved_cell or misfit > tolerance
            then 'Do not trust this period. Run `geoldp check-client` on each version of the app.'
        else ''
    end as detail
from sums
inner join lowest using (protocol_id, period_start)

union all

select
    protocol_id,
    period_start,
    period_end,
    'participation',
    case when not has_interval then 'fail' when is_unexpected then 'warn' else 'ok' end,
    printf('%d reports arrived, and the population and sample rate predict %.0f.', n_reports, n_expected) || case
        when is_unexpected or not has_interval
            then ' Scaled counts assume that those who reported are a random sample. '
            || 'Correct the population, or wait for the missing reports.'
        else ''
    end
from judged_turnout
