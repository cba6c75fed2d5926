"""webmon's own Scrapy signals."""

run_stored = object()  # sent with `history`, `run_id` and `uneventful`
