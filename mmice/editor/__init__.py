"""The model that fills masked spans."""
