"""A page at the width of a phone and of a desktop."""

import os


def look(page, name):
    """It has to fit a phone. TIEOUT_TEST_SCREENSHOTS names a folder for pictures of it."""
    page.wait_for_load_state()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        if pictures := os.environ.get("TIEOUT_TEST_SCREENSHOTS"):
            page.screenshot(path=f"{pictures}/{name}-{width}.png", full_page=True)
