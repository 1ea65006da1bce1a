from support.browser import browser, tabs, visit

__all__ = ["browser", "tabs", "visit"]
