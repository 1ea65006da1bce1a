{# What a mechanism asks of a row: the columns that it `needs` and `may` have, and its own `faults`. #}
{% macro ldp_mechanism_rules() %}
    {%- set points = geoldp.ldp_pgr_points('prime', 'dimension') -%}
    {%- set up = 'ln(1 + truth_probability / ((1 - truth_probability) * yes_probability))' -%}
    {%- set down = 'ln(1 + truth_probability / ((1 - truth_probability) * (1 - yes_probability)))' -%}
    {%- set ticks = 'coalesce(max_ticks, 1)' -%}
    {%- do return({
        'grr': {'may': ['memo_epsilon']},
        'oue': {'may': ['memo_epsilon']},
        'subset': {'needs': ['subset_size'], 'faults': {'subset_size >= alphabet_size': 'needs a subset_size below its number of cells'}},
        'pgr': {'needs': ['prime', 'dimension'], 'faults': {
            'epsilon > 7': 'has an epsilon over 7, the most for pgr',
            'prime not in (' ~ geoldp.ldp_pgr_primes() ~ ')': 'has a prime that is not a prime number',
            points ~ ' < alphabet_size or ' ~ geoldp.ldp_pgr_points('prime', 'dimension - 1') ~ ' >= alphabet_size':
                'needs the least dimension that has a point for each cell',
            points ~ ' > 1000000 or alphabet_size * pow(prime, least(dimension - 2, 2)) > 100000000':
                'has a prime that is too costly to decode',
        }},
        'two_coin': {'needs': ['truth_probability', 'yes_probability'], 'may': ['yes_index', 'max_ticks'], 'faults': {
            'yes_index is not null and (max_ticks is not null or alphabet_size != 2 or not is_labels)':
                'has a yes_index, which needs one alphabet of two labels and no max_ticks',
            'max_ticks is not null and (max_ticks > alphabet_size or n_parts > 1 or is_map)':
                'has max_ticks, which needs one alphabet of at least that many labels or buckets',
            ('abs({t} * greatest({up}, {down}) + case when yes_index is null then least({t}, alphabet_size - {t}) else 0 end'
                ~ ' * least({up}, {down}) - epsilon) > 1e-6').format(t=ticks, up=up, down=down):
                'states an epsilon that is not that of its two coins',
        }},
    }) -%}
{% endmacro %}


{# The first rule of its mechanism that a row breaks. #}
{% macro ldp_mechanism_fault() -%}
    {%- set mechanisms = geoldp.ldp_mechanism_rules() -%}
    {%- set optional = mechanisms.values() | map(attribute='needs', default=[]) | sum(start=[])
        + mechanisms.values() | map(attribute='may', default=[]) | sum(start=[]) -%}
    case mechanism
        {%- for name, rules in mechanisms.items() %}
        when '{{ name }}' then case
            {%- for column in optional | unique if column not in rules.get('may', []) %}
            {%- if column in rules.get('needs', []) %}
            when {{ column }} is null then 'has no {{ column }}, which {{ name }} needs'
            {%- else %}
            when {{ column }} is not null then 'has a {{ column }}, which means nothing to {{ name }}'
            {%- endif %}
            {%- endfor %}
            {%- for condition, fault in rules.get('faults', {}).items() %}
            when {{ condition }} then '{{ fault }}'
            {%- endfor %}
        end
        {%- endfor %}
        else 'has the mechanism "' || mechanism || '", which must be one of {{ mechanisms | join(', ') }}'
    end || '. Write it with `geoldp protocol`'
{%- endmacro %}
