{{ config(enabled=target.name == 'geoldp_demo') }}

-- The demo draws from a secure source, so this cannot be seeded. True 95% intervals fail it less
-- than once in a million builds: it allows six standard deviations.
select avg(cast(is_covered as int)) as coverage
from {{ ref('demo_comparison') }}
having coalesce(coverage < 0.95 - 6 * sqrt(0.95 * 0.05 / count(*)), true)
