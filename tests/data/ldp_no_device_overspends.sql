{{ config(severity='warn') }}

select distinct device_id
from {{ ref('ldp__device_spend') }}
where is_over_budget or is_over_cap
