columns:
- description: The id of the row.
  name: id
  nullable: false
  type: string
- description: The ridescore_v1 of the row.
  name: ridescore_v1
  nullable: false
  range:
  - 0
  - 100
  type: float64
dataset: scores
description: One row per block, with its score.
key:
- id
references:
- columns:
  - id
  dataset: streets
title: Scores
