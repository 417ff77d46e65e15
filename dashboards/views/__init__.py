"""One module per page. The folder is not called pages/, which Streamlit would list by itself."""
