name: street-trees
title: Tree inspections
description: The sites that a made-up parks department looks after, and its inspections of their trees.
publisher: {name: Parks Department}
licence: CC0-1.0
made_up: true
sources:
  - title: The tree survey
