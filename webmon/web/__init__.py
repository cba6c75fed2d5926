"""`webmon serve`: the web app and the API, on the rooms below."""
