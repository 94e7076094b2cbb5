# yaml-language-server: $schema=../description.schema.json
dataset: ridescore_v1_scores
title: RideScore, version 1
description: >
  One row per roadway block, rating how safe it is to cycle. On every score, higher is safer.
  ridescore_v1 is the headline figure and blends the three columns that start with s_. The others
  each rate one feature of the street, for readers who want to weigh them differently. Join to
  road_segment for the geometry.
key: [segment_id]
references:
  - {columns: [segment_id], dataset: road_segment}
rules:
  - name: score_is_weighted_sum
    description: >
      The overall score is 60% of the stress component, 30% of the crash component and 10% of the
      bike lane component, rounded to one decimal.
    sql: abs(ridescore_v1 - (0.6 * s_lts + 0.3 * s_crash + 0.1 * s_facility)) < 0.0501
  - name: stress_scores_agree
    description: The stress component is the traffic stress score.
    sql: s_lts = lts_score
  - name: one_score_per_stress_level
    description: Blocks with the same level of traffic stress have the same stress score.
    sql: min(lts_score) = max(lts_score)
    by: [lts_level]
columns:
  - name: segment_id
    type: string
    nullable: false
    label: Block
    description: The block that is scored.
    source: Copied from road_segment.segment_id
  - name: lts_level
    type: int16
    nullable: false
    label: Traffic stress
    description: >
      How uneasy motor traffic is likely to make someone who cycles here, from 1 (calm) to 4 (high
      stress). Here, lower is better. It is worked out from the bike lane, the speed limit, the number
      of lanes and the class of road. Nobody's speed or the amount of traffic is measured.
    source: >
      Computed from road_segment.bike_facility_type, road_segment.speed_limit,
      road_segment.num_lanes and road_segment.function
    values:
      1: Calm. A protected track.
      2: >
        Low stress. A buffered or painted lane with at most 25 mph and 2 lanes, or a local street
        with no bike lane and at most 20 mph and 2 lanes.
      3: >
        Moderate stress. A buffered or painted lane with at most 30 mph and 3 lanes, or a local
        street with no bike lane and at most 30 mph and 2 lanes.
      4: High stress. Too fast or too large a road for level 3.
    range: [1, 4]
  - name: lts_score
    type: int16
    nullable: false
    label: Traffic stress score
    unit: points
    description: The stress level as a score. Level 1 earns 100, 2 earns 75, 3 earns 40 and 4 earns 10.
    source: Computed from ridescore_v1_scores.lts_level
    range: [0, 100]
  - name: s_lts
    type: int16
    nullable: false
    label: Stress component
    unit: points
    description: The stress score again, under the name that it has in the blend.
    source: Computed from ridescore_v1_scores.lts_level
    range: [0, 100]
  - name: s_crash
    type: float64
    nullable: false
    label: Crash component
    unit: points
    description: >
      100 for a block with no crash, falling evenly to 0 at the 95th percentile of all blocks' crash
      counts. The package records that percentile, which is at least 1, as crash_count_p95. It can
      move between versions, and takes no account of how many people ride there.
    source: Computed from road_segment.crash_count_5yr
    range: [0, 100]
  - name: s_facility
    type: int16
    nullable: false
    label: Bike lane component
    unit: points
    description: >
      10 for a protected track, 5 for a buffered lane, 3 for a painted one and 0 for none. A tenth of
      it goes into the overall score, so it adds at most one point there.
    source: Computed from road_segment.bike_facility_type
    range: [0, 10]
  - name: speedlimit_score
    type: int16
    nullable: false
    label: Speed limit score
    unit: points
    description: Starts at 100 and loses 2 points per mph, reaching 0 at 50 mph.
    source: Computed from road_segment.speed_limit
    range: [0, 100]
  - name: num_lanes_score
    type: int16
    nullable: false
    label: Lane count score
    unit: points
    description: 100 for up to one travel lane, 75 for two, 50 for three, 25 for four or five, then 0.
    source: Computed from road_segment.num_lanes
    range: [0, 100]
  - name: facility_score
    type: int16
    nullable: false
    label: Bike lane score
    unit: points
    description: 100 for a protected track, 75 for a buffered lane, 50 for a painted one, 0 for none.
    source: Computed from road_segment.bike_facility_type
    range: [0, 100]
  - name: function_score
    type: int16
    nullable: false
    label: Road class score
    unit: points
    description: >
      100 for a local street, 75 for a collector, 50 for a minor arterial, 25 for a principal one and
      0 for any other class.
    source: Computed from road_segment.function
    range: [0, 100]
  - name: road_width_score
    type: float64
    label: Road width score
    unit: points
    description: Loses 1 point from 100 per foot of width, down to 0. Null where the width is unknown.
    source: Computed from road_segment.road_width
    range: [0, 100]
  - name: pavement_condition_score
    type: int16
    nullable: false
    label: Pavement score
    unit: points
    description: From 100 for Excellent to 0 for Very Poor, in steps of 25. An unrated block gets 50.
    source: Computed from road_segment.pavement_condition
    range: [0, 100]
  - name: ridescore_v1
    type: float64
    nullable: false
    label: RideScore
    unit: points
    description: >
      The overall score, to one decimal. Higher is safer. The best that a block can score is 91, and
      the worst is 6.


      Traffic stress gives from 6 to 60 points. A block with no cyclist crash in five years gets 30
      more, and those with the most crashes get none. The bike lane bonus adds at most 1 point: a bike
      lane counts mainly by lowering traffic stress.
    source: >
      Computed from ridescore_v1_scores.s_lts, ridescore_v1_scores.s_crash and
      ridescore_v1_scores.s_facility, by the weights that the package records
    range: [0, 100]
