{{ config(severity='warn') }}

select *
from {{ ref('ldp__health') }}
where status != 'ok'
