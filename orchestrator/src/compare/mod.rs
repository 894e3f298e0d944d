//! Two pipelines' logs, scored as a run is.
