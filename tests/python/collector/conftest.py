from support.collector import serve  # noqa: F401
