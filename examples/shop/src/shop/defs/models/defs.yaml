type: dagster_dbt.DbtProjectComponent
attributes:
  project: "{{ context.project_root }}/dbt"
