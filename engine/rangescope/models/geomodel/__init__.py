"""The BirdNET Geomodel: latitude, longitude and week in, a value for each species out."""
