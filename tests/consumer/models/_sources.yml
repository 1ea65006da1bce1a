version: 2

sources:
  - name: app
    tables:
      - name: uploads
        description: Reports as this project's own pipeline stores them.
