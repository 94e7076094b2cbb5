columns:
- description: The id of the row.
  name: id
  nullable: false
  type: string
- description: The function of the row.
  name: function
  type: string
  values:
    local: Quiet.
    main: Busy.
- description: The lanes of the row.
  label: Lanes
  name: lanes
  range:
  - 0
  - 10
  source: A survey
  type: int16
- description: The width of the row.
  name: width
  range:
  - 0
  - null
  type: float64
  unit: m
- description: The lit of the row.
  name: lit
  type: bool
- description: The paved_on of the row.
  name: paved_on
  type: date
- description: The seen_at of the row.
  name: seen_at
  type: timestamp
dataset: streets
description: One row per block of a street.
geometry:
  column: geometry
  crs: EPSG:4326
  type: LineString
key:
- id
title: Streets
