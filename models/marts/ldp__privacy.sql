-- One row for each protocol: what it promises a device, in numbers and in words.
{% set windows = {
    'week': {'days': 7, 'week': 2, 'month': 2},
    'month': {'days': 31, 'week': 6, 'month': 3},
    'year': {'days': 366, 'week': 54, 'month': 13},
} %}

with limits as (
    select
        *,
        {% for name, window in windows.items() -%}
        -- A stretch of days can touch one more calendar period than it fills.
        max_reports * case report_period
            when 'day' then {{ window.days }} when 'week' then {{ window.week }} when 'month' then {{ window.month }}
        end as reports_a_{{ name }},
        budget * ceil({{ window.days }} / budget_days) as budgeted_{{ name }},
        {% endfor -%}
        case when contribution = 'check-ins' then 'one check-in' else 'one answer' end as protected_unit
    from {{ ref('ldp__protocols') }}
),

bounds as (
    select
        *,
        {% for name in windows -%}
        case
            when memo_epsilon is null then least(epsilon * reports_a_{{ name }}, budgeted_{{ name }})
        end as worst_{{ name }},
        -- Repeats of a stored answer show that they are repeats, which no epsilon covers. Beyond that, each
        -- distinct cell costs the memo epsilon once.
        case
            when memo_epsilon is not null
                then least(memo_epsilon * least(reports_a_{{ name }}, alphabet_size), budgeted_{{ name }})
        end as worst_{{ name }}_given_returns,
        {% endfor -%}
        case when sample_rate < 1 then ln(1 + sample_rate * (exp(epsilon) - 1)) end as amplified_epsilon
    from limits
)

select
    protocol_id,
    protected_unit,
    epsilon,
    memo_epsilon,
    {% for name in windows -%}
    worst_{{ name }},
    worst_{{ name }}_given_returns,
    {% endfor -%}
    amplified_epsilon,
    'The protocol id, the day, the randomized payload, a random report id, the fingerprint and the time of loading. '
    || 'No coordinate and no time of day. A device id only if the app sends one.' as server_stores,
    concat_ws(
        ' ',
        printf('Each report protects %s at epsilon %s.', protected_unit, {{ geoldp.ldp_epsilon_text('epsilon') }}),
        {% for name in windows -%}
        'The worst case over a {{ name }} is '
        || coalesce({{ geoldp.ldp_epsilon_text('worst_' ~ name) }}, 'unbounded') || '.',
        {% endfor -%}
        case when memo_epsilon is not null then printf(
            'Each distinct answer costs %s once, however often it is sent. That bound holds only for a given pattern '
            || 'of returns: the pattern itself is not protected, reports can be linked through their stored answer, '
            || 'and a budget that runs out reveals the number of places.',
            {{ geoldp.ldp_epsilon_text('memo_epsilon') }}
        ) end,
        case when amplified_epsilon is not null then printf(
            'Apart from that promise: if the server cannot see who took part, sampling typically lowers epsilon to %s.',
            {{ geoldp.ldp_epsilon_text('amplified_epsilon') }}
        ) end
    ) as statement
from bounds
