"""The pieces that the app's pages share. No other package imports Streamlit."""
