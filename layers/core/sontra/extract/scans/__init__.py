"""Scanned pages: noticing them, recognising their text with Tesseract, and making that a file's content."""
