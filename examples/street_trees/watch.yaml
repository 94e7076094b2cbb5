resources:
  - {id: survey, path: "survey/*.csv"}
policy: {removal: fail, semantic: fail}
