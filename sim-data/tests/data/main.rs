mod files;
mod tolerances;
