{#
    The kinds of key by which incremental models replace their rows. `key` names a model's columns for the key's
    owner and day. `needs` has a row for each key and each input key that it is computed from, with the input's
    signature. A key with no owner has '' there, and one with no day has ldp_undated.
#}
{% macro ldp_grain(name) %}
    {%- set by_day, by_protocol = {'day': 'report_date'}, {'owner': 'protocol_id'} -%}
    {%- set by_period = {'owner': 'protocol_id', 'day': 'period_start'} -%}
    {%- set key, needs = {
        'day': (by_day, geoldp.ldp_day_needs),
        'day_with_ids': (by_day, geoldp.ldp_day_with_ids_needs),
        'protocol': (by_protocol, geoldp.ldp_protocol_needs),
        'protocol_with_regions': (by_protocol, geoldp.ldp_protocol_with_regions_needs),
        'period': (by_period, geoldp.ldp_period_needs),
        'period_and_previous': (by_period, geoldp.ldp_period_and_previous_needs),
        'recent_periods': (by_protocol, geoldp.ldp_recent_periods_needs),
        'series_period': ({'owner': 'series', 'day': 'period_start'}, geoldp.ldp_series_period_needs),
    }[name] -%}
    {%- do return({'key': key, 'input_key': by_period if 'period' in name else key, 'needs': needs()}) -%}
{% endmacro %}


{# The columns of `needs` for a key that is computed from itself. #}
{% macro ldp_own_key(owner, day, signature) -%}
    {{ geoldp.ldp_text(owner) }} as owner, {{ day }} as first_day,
    {{ geoldp.ldp_text(owner) }} as input_owner, {{ day }} as input_day,
    {{ geoldp.ldp_text(signature) }} as signature
{%- endmacro %}


{% macro ldp_day_with_ids_needs() -%}
    select {{ geoldp.ldp_own_key("''", 'report_date', 'sum(signature)') }}
    from {{ ref('int_ldp__report_days') }}
    where n_ids > 0
    group by report_date
{%- endmacro %}


{# A day's tallies also depend on which of its reports are later copies, which another day can change. #}
{% macro ldp_day_needs() -%}
    select {{ geoldp.ldp_own_key("''", 'report_date', 'sum(signature)') }}
    from (
        select report_date, signature from {{ ref('int_ldp__report_days') }}
        union all
        select {{ geoldp.ldp_tally_day() }}, {{ geoldp.ldp_hash(geoldp.ldp_report_content() + ['reason']) }}
        from {{ ref('int_ldp__repeated_reports') }}
        where reason is not null
    ) as parts
    group by report_date
{%- endmacro %}


{% macro ldp_protocol_needs() -%}
    select {{ geoldp.ldp_own_key('protocol_id', geoldp.ldp_undated(), 'fingerprint || alphabet_id') }}
    from {{ ref('int_ldp__protocols') }}
{%- endmacro %}


{% macro ldp_protocol_with_regions_needs() -%}
    {{ geoldp.ldp_protocol_needs() }}
    union all
    select {{ geoldp.ldp_own_key(
        'protocol_id', geoldp.ldp_undated(),
            'sum(' ~ geoldp.ldp_hash(['region_set', 'region', 'alphabet_id', 'cell', 'outside_share', 'missed_share']) ~ ')'
    ) }}
    from {{ ref('int_ldp__protocol_parts') }} as parts
    inner join {{ ref('stg_ldp__regions') }} as regions using (alphabet_id)
    group by protocol_id
{%- endmacro %}


{% macro ldp_period_needs() -%}
    select {{ geoldp.ldp_own_key('protocol_id', 'period_start', 'signature') }} from {{ ref('int_ldp__periods') }}
{%- endmacro %}


{# A period can become whole while its tallies stay the same. #}
{% macro ldp_period_and_previous_needs() -%}
    select
        later.protocol_id as owner, later.period_start as first_day,
        inputs.protocol_id as input_owner, inputs.period_start as input_day,
        inputs.signature || {{ geoldp.ldp_text('inputs.is_partial') }} as signature
    from {{ ref('int_ldp__periods') }} as later
    inner join {{ ref('int_ldp__periods') }} as inputs
        on later.protocol_id = inputs.protocol_id and later.period_start in (inputs.period_start, inputs.period_end)
{%- endmacro %}


{% macro ldp_recent_periods_needs() -%}
    select
        protocol_id as owner, {{ geoldp.ldp_undated() }} as first_day,
        protocol_id as input_owner, period_start as input_day, signature
    from ({{ geoldp.ldp_trend_window() }}) as recent
{%- endmacro %}


{% macro ldp_series_period_needs() -%}
    select series as owner, period_start as first_day, protocol_id as input_owner, period_start as input_day, signature
    from {{ ref('int_ldp__periods') }} as periods
    inner join {{ ref('int_ldp__protocols') }} as protocols using (protocol_id)
{%- endmacro %}
