-- One row for each mechanism, from the public macros alone: 100 cells, epsilon 2 and 10,000 reports.
{{ config(materialized='table') }}

with rates as (
    {% for mechanism in ['grr', 'oue', 'subset', 'pgr', 'two_coin'] -%}
    select
        '{{ mechanism }}' as mechanism,
        {{ geoldp.ldp_p(mechanism, 2, 100) }} as p,
        {{ geoldp.ldp_q("'" ~ mechanism ~ "'", 2, 100) }} as q
    {{ 'union all' if not loop.last }}
    {% endfor %}
)

select
    *,
    {{ geoldp.ldp_debias('10000 * p', 10000, 'p', 'q') }} as full_cell,
    {{ geoldp.ldp_standard_error(0, 10000, 'p', 'q') }} / 10000 as rare_standard_error,
    {{ geoldp.ldp_required_reports('p', 'q', 0.01) }} as required_reports
from rates
