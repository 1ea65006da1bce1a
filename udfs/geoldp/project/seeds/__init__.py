"""The alphabets, protocols and regions that a project keeps as dbt seeds."""
