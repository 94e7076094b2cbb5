dataset: inspections
title: Inspections
description: One row per visit to a tree.
key: [inspection_id]
references:
  - {columns: [site_id], dataset: sites}
columns:
  - name: inspection_id
    type: int64
    nullable: false
    description: The number of the inspector's form.
  - name: site_id
    type: string
    nullable: false
    description: The site in which the tree stands.
  - name: species
    type: string
    description: The tree's common name.
  - name: height
    type: float64
    unit: m
    description: From the ground to the top of the crown.
    range: [0, 60]
