"""What the page, the pictures and GeoJSON share: views of the results, places, words and colours."""
