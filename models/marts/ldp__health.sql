-- One row for each protocol, period and health check.
{% for checks in ['accuracy', 'client', 'intake'] %}
select protocol_id, period_start, period_end, check_name, status, detail
from {{ ref('int_ldp__' ~ checks ~ '_checks') }}
{{ 'union all' if not loop.last }}
{% endfor %}
