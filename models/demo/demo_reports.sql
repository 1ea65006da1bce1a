-- One row for each report that the synthetic phones send. It is a table: a view would draw again at each read.
select
    protocol_id,
    report_date,
    fingerprint,
    {% for payload in ['value', 'bits'] -%}
    case mechanism
        {% for name, mechanism in geoldp.ldp_mechanisms().items() if payload in mechanism.payload -%}
        when '{{ name }}' then ldp_randomize_{{ name }}(cell_index, epsilon, alphabet_size)
        {% endfor -%}
    end as {{ payload }}{{ ',' if not loop.last }}
    {% endfor %}
from {{ ref('demo_answers') }}
inner join {{ ref('ldp__protocols') }} using (protocol_id)
-- random() is not secure, which suits a demo. A real device tosses this coin in geoldp.Device.
where random() < coalesce(sample_rate, 1)
