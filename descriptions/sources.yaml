# What the stages can read. A stage asks for a source by its id. See docs/adding-data.md.
sources:
  - id: roadway_block
    title: Roadway blocks
    credit: District Department of Transportation, through Open Data DC (CC BY 4.0)
    arcgis: https://maps2.dcgis.dc.gov/dcgis/rest/services/DCGIS_DATA/Transportation_WebMercator/MapServer/163
    key: BLOCKKEY
    file: roadway_block.geojson
    required: true

  - id: crash_reports
    title: Crashes in DC
    credit: District Department of Transportation, through Open Data DC (CC BY 4.0)
    arcgis: https://maps2.dcgis.dc.gov/dcgis/rest/services/DCGIS_DATA/Public_Safety_WebMercator/MapServer/24
    where: >-
      (MAJORINJURIES_BICYCLIST > 0 OR MINORINJURIES_BICYCLIST > 0
      OR UNKNOWNINJURIES_BICYCLIST > 0 OR FATAL_BICYCLIST > 0)
      AND REPORTDATE >= DATE '{window_start}' AND REPORTDATE < DATE '{window_end}'
    key: CRIMEID
    file: crashes.json
    required: true

  - id: dc_boundary
    title: Washington DC boundary
    credit: Office of the Chief Technology Officer, through Open Data DC (CC BY 4.0)
    arcgis: https://maps2.dcgis.dc.gov/dcgis/rest/services/DCGIS_DATA/Administrative_Other_Boundaries_WebMercator/MapServer/10
    file: dc_boundary.geojson
    required: true
