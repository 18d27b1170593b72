package_name_override: judge_api
literal_enums: true
use_path_prefixes_for_title_model_names: false
# --isolated keeps surrounding ruff settings from changing the output.
post_hooks:
  - ruff check --isolated --no-cache --target-version py311 --select F401,I --fix-only .
  - >-
    ruff format --isolated --no-cache --target-version py311 --line-length 100
    --config "format.line-ending='lf'" --config "format.skip-magic-trailing-comma=true" .
