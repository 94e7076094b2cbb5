dataset: trees
title: Street trees
description: One row per tree.
key: [tree_id]
columns:
  - name: tree_id
    type: int64
    nullable: false
    description: The number on the tree's tag.
    source: The tree survey
  - name: height
    type: float64
    unit: m
    description: From the ground to the top of the crown.
    source: The tree survey
    range: [0, 60]
