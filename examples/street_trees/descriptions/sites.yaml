dataset: sites
title: Sites
description: One row per park or street in which the department looks after trees.
key: [site_id]
columns:
  - name: site_id
    type: string
    nullable: false
    description: The department's code for the site.
  - name: name
    type: string
    nullable: false
    description: What the site is called.
  - name: area
    type: float64
    unit: ha
    description: The ground that the site covers.
    range: [0, 500]
