# Appended to dagster.yaml where RIDESCORE_POSTGRES_URL is set. See docs/deployment.md.
storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL
