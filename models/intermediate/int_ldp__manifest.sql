-- One row for each key that an incremental model holds. Those models write it; this one only makes the table.
{{ config(
    materialized='incremental',
    incremental_strategy='append',
    **({'partition_by': ['table_name']} if target.type == 'spark' else {})
) }}
{% do geoldp.ldp_refuse_unsupported() %}

select
    {{ geoldp.ldp_text('null') }} as owner,
    cast(null as date) as first_day,
    {{ geoldp.ldp_text('null') }} as signature,
    false as is_published,
    {{ geoldp.ldp_text('null') }} as table_name
where false
