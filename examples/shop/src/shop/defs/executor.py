import dagster as dg

# Only one process at a time can write to a DuckDB file.
defs = dg.Definitions(executor=dg.in_process_executor)
