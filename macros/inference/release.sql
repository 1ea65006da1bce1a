{# Whether an estimate reaches the floor. That counts reports, so a sample is not scaled up to pass it. #}
{% macro ldp_reaches_floor() %}estimated_count * (n_reports / estimated_total) >= floor{% endmacro %}
