"""The dashboard's navigation. `declab` and `streamlit run app.py` both start here."""

import streamlit as st
from starlette.middleware import Middleware

from declab.paths import ASSETS
from declab.serving.access import Gatekeeper
from declab.serving.routes import ROUTES, lifespan
from pages.widgets.session import note_place, server_address, style_page


def main() -> None:
    st.set_page_config(
        page_title="declab", page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=270
    )
    style_page()
    names = ("train", "inspect", "compare", "learn", "data")
    pages = [st.Page(f"pages/{name}.py", title=name.capitalize(), default=name == "train") for name in names]
    page = st.navigation(pages, position="top")
    note_place(page.title)
    page.run()


app = st.App(main, routes=ROUTES, middleware=[Middleware(Gatekeeper, address=server_address)], lifespan=lifespan)
