# The tools come from ./run's environment, so they have the versions that `./run test` uses.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ./run ruff check --fix
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: ./run ruff format
        language: system
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: ./run mypy
        language: system
        files: ^headpose_ros/.*\.py$
        pass_filenames: false
