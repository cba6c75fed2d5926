class WebmonError(Exception):
    """Something the user can put right. The message is one plain sentence, shown without a traceback."""
