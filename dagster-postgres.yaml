# Appended to dagster.yaml where POSTGRES_URL is set. See docs/deployment.md.
storage:
  postgres:
    postgres_url:
      env: DAGSTER_POSTGRES_URL
