{# The decoder of pgr: each cell's support is the sum of the tallies of the points orthogonal to it. #}
{% macro ldp_pgr_decoder(votes, protocols, keys) -%}
    {%- set digits = geoldp.ldp_pgr_digits() -%}
    {%- if digits == 0 -%}{%- do return(none) -%}{%- endif -%}
    select protocol_id, {{ keys | join(', ') }}, point as cell_index, weight as support_count
    from (
        {{ geoldp.ldp_pgr_transform(
            '(select protocol_id, ' ~ keys | join(', ') ~ ', payload_index as point, n_votes as weight from ' ~ votes ~ ')',
            protocols, keys, 'alphabet_size', digits
        ) }}
    ) as decoded
{%- endmacro %}


{# The largest dimension in use, which is how many steps the SQL needs; 0 when no protocol uses pgr. #}
{% macro ldp_pgr_digits() %}
    {%- do return(geoldp.ldp_look_up(
        ref('int_ldp__protocols'), "max(dimension) filter (where mechanism = 'pgr')", 0
    ) | int) -%}
{% endmacro %}


{#
    One row for each of the first `n_points` points of each pgr protocol, with its digits read as a number in
    base `prime`. Points come in the order of those numbers: 1, then prime to 2 prime - 1, then prime^2 on.
#}
{% macro ldp_pgr_codes(protocols, n_points) -%}
    select protocol_id, prime, point, first_code, point - first_point + first_code as code
    from (
        select
            protocol_id, prime, first_point, first_code,
            {{ geoldp.ldp_each(geoldp.ldp_integers('first_point', 'least(first_point + first_code, n_points) - 1')) }} as point
        from (
            select
                protocol_id, prime, n_points,
                cast({{ geoldp.ldp_pgr_points('prime', 'n_trailing') }} as bigint) as first_point,
                cast(round(pow(prime, n_trailing)) as bigint) as first_code
            from (
                select
                    protocol_id, prime, {{ n_points }} as n_points,
                    {{ geoldp.ldp_each(geoldp.ldp_integers(0, 'dimension - 1')) }} as n_trailing
                from {{ protocols }}
                where mechanism = 'pgr'
            ) as lengths
        ) as blocks
        where first_point < n_points
    ) as points
{%- endmacro %}


{# prime^exponent as a bigint. No code reaches 10^12, so the limit only keeps unused powers from overflowing. #}
{% macro ldp_pgr_power(exponent) -%}
    cast(least(round(pow(prime, {{ exponent }})), 1e12) as bigint)
{%- endmacro %}


{#
    For each of the first `n_targets` points, the total weight of the points orthogonal to it.
    `weights` has protocol_id, the keys, point and weight, and so has the result.

    A table of all pairs would have cells x points rows. Instead each step trades one digit of the weighted
    point for one digit of the target, carrying their dot product so far, and sums the rows that have become
    alike. That keeps about cells x prime rows. Protocols of a smaller dimension have leading zeros.
#}
{% macro ldp_pgr_transform(weights, protocols, keys, n_targets, digits) -%}
    {%- set key_list = keys | join(', ') -%}
    with sources as ({{ geoldp.ldp_pgr_codes(protocols, 'index_bound') }}),

    targets as ({{ geoldp.ldp_pgr_codes(protocols, n_targets) }}),

    digits_left_{{ digits }} as (
        select protocol_id, {{ key_list }}, cast(0 as bigint) as head, code as tail, cast(0 as bigint) as dot, weight
        from {{ weights }} as weights
        inner join sources using (protocol_id, point)
    ),
    {% for left in range(digits - 1, 0, -1) %}
    heads_{{ left }} as (
        select
            protocol_id, prime, place, next_head,
            {{ geoldp.ldp_div('next_head', 'prime') }} as head,
            next_head % prime as digit
        from (
            select distinct
                protocol_id, prime,
                {{ geoldp.ldp_pgr_power(left) }} as place,
                {{ geoldp.ldp_div('code', geoldp.ldp_pgr_power(left)) }} as next_head
            from targets
        ) as heads
    ),

    digits_left_{{ left }} as (
        select
            protocol_id, {{ key_list }},
            next_head as head,
            earlier.tail % place as tail,
            (earlier.dot + digit * {{ geoldp.ldp_div('earlier.tail', 'place') }}) % prime as dot,
            cast(sum(earlier.weight) as bigint) as weight
        from digits_left_{{ left + 1 }} as earlier
        inner join heads_{{ left }} using (protocol_id, head)
        group by all
    ),
    {% endfor %}
    {# The last digit must bring the dot product to 0, so it is looked up rather than tried. -#}
    endings as (
        select protocol_id, point, head, tail, (prime - digit * tail % prime) % prime as dot
        from (
            select
                protocol_id, prime, point,
                {{ geoldp.ldp_div('code', 'prime') }} as head,
                code % prime as digit,
                {{ geoldp.ldp_each(geoldp.ldp_integers(0, 'prime - 1')) }} as tail
            from targets
        ) as tails
    )

    select protocol_id, {{ key_list }}, point, cast(sum(weight) as bigint) as weight
    from digits_left_1
    inner join endings using (protocol_id, head, tail, dot)
    group by all
{%- endmacro %}
