packages:
  # A copy of the dbt package inside the installed geoldp. `geoldp build` keeps it current.
  - local: vendor/geoldp
