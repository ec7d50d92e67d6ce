"""Files that people take away: sheets, a printable report, and OSCAL."""
