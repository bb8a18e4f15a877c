"""Local habitat: what is measured at a place, and what that adds to the regional log-odds of each bird."""
