-- One row for each loaded report, valid or not.
{% set reports = geoldp.ldp_input('ldp_reports') %}
{% set types = geoldp.ldp_input_columns(reports, ['protocol_id', 'report_date']) %}
{% set names = geoldp.ldp_report_content() + ['report_id', 'device_id', 'loaded_at', 'load_position'] %}

select
    {% for name in names -%}
    {{ geoldp.ldp_report_column(name, types) }} as {{ name }}{{ ',' if not loop.last }}
    {% endfor %}
from {{ reports }}
