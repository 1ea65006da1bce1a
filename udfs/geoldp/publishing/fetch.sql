{#
    Run by `dbt compile --inline`, after `queries`, `scratch` and `marker` are set. dbt reads every result whole,
    so the rows come a page at a time, as JSON in log events. DuckDB copies them to the scratch file itself.
#}
{% set page_rows = 20000 %}

{% if execute and target.type == 'duckdb' %}
    {% if 'memory_limit' not in (target.settings or {}) and 'memory_limit' not in (target.config_options or {}) %}
        {% do run_query(limits) %}
    {% endif %}
    {% do run_query('attach ' ~ scratch ~ ' as ldp_scratch (read_write)') %}
    {% for name, query in queries.items() %}
        {% do log(marker ~ name) %}
        {% do run_query('create table ldp_scratch.' ~ adapter.quote(name) ~ ' as ' ~ query) %}
    {% endfor %}
    {% do run_query('detach ldp_scratch') %}

{% elif execute %}
    {% for name, query in queries.items() %}
        {% set source = '(' ~ query ~ '\n) as ldp_rows' %}
        {% set columns = {} %}
        {% for column in geoldp.ldp_describe(source) %}
            {% do columns.update({column[0]: column[1]}) %}
        {% endfor %}
        {% do log(marker ~ name ~ '\n' ~ tojson(columns)) %}

        {% if target.type == 'postgres' %}
            {% call statement('declare', auto_begin=true) %}
                {{ geoldp.ldp_prepare() }}
                set local extra_float_digits = 3;
                declare ldp_cursor no scroll cursor for select cast(to_json(ldp_rows) as text) from {{ source }}
            {% endcall %}
            {% for _ in range(100000) %}
                {% set lines = run_query('fetch ' ~ page_rows ~ ' from ldp_cursor').columns[0].values() %}
                {% do log(marker ~ name ~ '\n[' ~ lines | join(',') ~ ']') %}
                {% if lines | length < page_rows %}{% break %}{% endif %}
            {% endfor %}
            {% do run_query('close ldp_cursor') %}

        {% else %}
            {# Spark has no cursors, so a hash picks each row's page. Sums of doubles may differ between reads. #}
            {% set exact = ['0'] %}
            {% for column, type in columns.items() if not modules.re.search('double|float|map<', type) %}
                {% do exact.append(adapter.quote(column)) %}
            {% endfor %}
            {% set n_pages = run_query('select count(*) from ' ~ source).rows[0][0] | int // (5 * page_rows) + 1 %}
            {% for page in range(n_pages) %}
                {% set lines = run_query(
                    "select to_json(struct(*), map('ignoreNullFields', 'false',"
                    ~ " 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX',"
                    ~ " 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')) as line from " ~ source
                    ~ ' where pmod(xxhash64(' ~ exact | join(', ') ~ '), ' ~ n_pages ~ ') = ' ~ page
                ).columns[0].values() %}
                {% do log(marker ~ name ~ '\n[' ~ lines | join(',') ~ ']') %}
            {% endfor %}
        {% endif %}
    {% endfor %}
{% endif %}
