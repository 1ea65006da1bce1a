{# The rows of ldp__cells, once for each part: protocol_id, cell_index, part_name, part_index and the part's `cell`. #}
{% macro ldp_part_values(cells) -%}
    {%- for n in range(1, geoldp.ldp_max_parts() + 1) %}
    select
        protocol_id, cell_index,
        part_{{ n }}_name as part_name, part_{{ n }}_index as part_index, part_{{ n }}_value as cell
    from {{ cells }}
    where part_{{ n }}_name is not null
    {{- ' union all' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{# The buckets between two cuts of a part's distribution. It is 1 unless the cuts' groups would pass a million rows. #}
{% macro ldp_bucket_stride() -%}
    cast(ceil({{ geoldp.ldp_double('part_size') }} * alphabet_size / 4000000) as bigint)
{%- endmacro %}
