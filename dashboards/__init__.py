"""Streamlit pages, Altair charts and the HTML report. No metric is computed here."""
