"""MiTREE: imagery, soil, climate and ecoregion in, an encounter rate for each species out."""
