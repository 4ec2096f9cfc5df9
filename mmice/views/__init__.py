"""Sentences, HTML and Plotly figures made from results, with no model and no Streamlit."""
