"""What the server offers beside Streamlit's own pages: live boards, their feed, and visitors' cookies."""
