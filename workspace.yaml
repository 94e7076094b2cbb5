load_from:
  - python_module:
      module_name: ridescore_assets.definitions
      location_name: ridescore
