-- One row for each protocol, period and check of whether devices do what the protocol says.
-- Each test raises a false alarm in at most about one period in 100,000.
with least_supported as (
    select
        protocol_id, period_start, n_reports, q,
        {{ geoldp.ldp_double('max_repeats') }} as n_repeats,
        min(support_count) as support_count,
        count(*) as n_cells
    from {{ ref('int_ldp__cell_estimates') }}
    group by protocol_id, period_start, n_reports, q, max_repeats
),

-- Even an empty cell is supported at the rate q. Far fewer means that the clients add less noise.
tested as (
    {{ geoldp.ldp_binomial_tail(
        'least_supported', '(n_reports - support_count) / n_repeats', 'n_reports / n_repeats', '1 - q'
    ) }}
),

lowest as (
    select protocol_id, period_start, min(p_value) * sum(n_cells) < 1e-5 as has_starved_cell
    from tested
    group by protocol_id, period_start
),

-- The estimates must add up to the total, whatever the map. A mechanism that makes that certain has no variance here.
sums as (
    select
        protocol_id,
        period_start,
        period_end,
        estimated_share as sum_a_report,
        greatest(
            estimated_count - largest_count,
            case when max_ticks is null then estimated_total else 0 end - estimated_count
        ) as misfit,
        -- Five standard errors, and two steps for the skew of small counts.
        5 * sqrt(greatest({{ geoldp.ldp_variance_at('largest_count') }}, estimated_variance))
        + 2 * greatest(count_step, variance_linear) as tolerance
    from {{ ref('int_ldp__group_estimates') }}
    inner join {{ ref('int_ldp__protocols') }} using (protocol_id)
    where group_kind = 'all'
),

turnout as (
    select
        protocol_id, period_start, period_end, n_reports, has_interval, is_population_known,
        n_asked * sample_rate as n_expected,
        abs(n_reports - n_asked * sample_rate) > 5 * sqrt(n_asked * sample_rate * (1 - sample_rate)) + 2
            as is_unexpected
    from {{ ref('int_ldp__periods') }}
    inner join {{ ref('int_ldp__protocols') }} using (protocol_id)
    where n_asked is not null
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
        when misfit > tolerance then {{ geoldp.ldp_words(
            'The estimates sum to {} a report, which this epsilon cannot explain. ', geoldp.ldp_rounded('sum_a_report', 3)
        ) }}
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
    {{ geoldp.ldp_words(
        '{} reports arrived, and the population and sample rate predict {}.', 'n_reports', geoldp.ldp_rounded('n_expected')
    ) }}
    || case when is_population_known then '' else ' Counts are scaled by the sample rate alone.' end
    || case
        when is_unexpected or not has_interval then ' Correct the population, or wait for the missing reports.' else ''
    end
from turnout
